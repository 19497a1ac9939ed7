name: copilot
description: GitHub Copilot CLI
unattended: [--allow-all-tools, -p]

source:
  npm:
    package: "@github/copilot"
    download: "@github/copilot-linux-{arch}@{version}"
    executable: [copilot]
  direct:
    url: https://github.com/github/copilot-cli/releases/download/v{version}/copilot-linux-{arch}.tar.gz
    checksums: SHA256SUMS.txt
    executable: [copilot]

hosts: ["*.githubcopilot.com", api.github.com]
login_hosts: [github.com]
keys: # Copilot also reads GH_TOKEN, which only a project's own settings may grant.
  COPILOT_GITHUB_TOKEN: ["*.githubcopilot.com", api.github.com]
  COPILOT_PROVIDER_API_KEY: []
base_urls:
  COPILOT_PROVIDER_BASE_URL: [COPILOT_PROVIDER_API_KEY]
pass_env: [COPILOT_MODEL, COPILOT_PROVIDER_TYPE, COPILOT_OFFLINE]

env:
  COPILOT_AUTO_UPDATE: "false"

project_files:
  - .mcp.json
  - .github/{mcp,lsp}.json
  - .github/{hooks,extensions}/**
  - .github/copilot/{settings,settings.local}.json
  - .claude/{settings,settings.local}.json
routine_files: [.github/copilot/settings.local.json]

moved:
  .copilot: $COPILOT_HOME
import:
  - .copilot/{copilot-instructions.md,agents,instructions,skills,installed-plugins}
  - .agents/skills
settings:
  - file: .copilot/settings.json
    drop: ["{autoUpdate,sandbox}"]
    set: {storeTokenPlaintext: true} # a container has no keychain
    commands: [hooks.*.*, statusLine]
  - file: .copilot/config.json
    drop: ["*"]
    keep: [installedPlugins]
  - file: .copilot/mcp-config.json
    commands: [mcpServers.*]
login:
  - file: .copilot/config.json
    share: ["{authTokens,copilotTokens,loggedInUsers,lastLoggedInUser}"]
