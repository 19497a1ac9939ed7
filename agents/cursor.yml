name: cursor
description: Cursor CLI
unattended: [--force, --trust, -p]

source:
  direct: # Cursor publishes no checksum and no list of versions.
    url: https://downloads.cursor.com/lab/{version}/linux/{arch}/agent-cli-package.tar.gz
    latest: https://cursor.com/install
    latest_pattern: downloads\.cursor\.com/lab/([^/]+)/
    root: dist-package
    executable: [cursor-agent]

hosts: ["*.cursor.sh"]
login_hosts: [cursor.com]
keys:
  CURSOR_API_KEY: ["*.cursor.sh"]
  CURSOR_AUTH_TOKEN: ["*.cursor.sh"]
base_urls:
  CURSOR_API_ENDPOINT: [CURSOR_API_KEY, CURSOR_AUTH_TOKEN]

env:
  NO_OPEN_BROWSER: "1"

project_files:
  - .cursor/{hooks,cli,mcp,worktrees}.json
  - .claude/{settings,settings.local}.json

moved:
  .cursor/cli-config.json: $CURSOR_CONFIG_DIR/cli-config.json
import:
  - .cursor/{agents,commands,hooks,rules,skills}
settings:
  - file: .cursor/cli-config.json
    drop: ["{authInfo,sandbox}"]
    set: {version: 1, channel: static} # this channel has no updates
  - file: .cursor/mcp.json
    commands: [mcpServers.*]
  - file: .cursor/hooks.json
    commands: [hooks.*.*]
login:
  - file: .config/cursor/auth.json
    share: ["{accessToken,refreshToken,apiKey}"]
