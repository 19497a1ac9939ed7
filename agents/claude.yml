name: claude
description: Claude Code, by Anthropic
unattended: [--dangerously-skip-permissions, -p]

source:
  npm:
    package: "@anthropic-ai/claude-code"
    download: "@anthropic-ai/claude-code-linux-{arch}@{version}"
    executable: [claude]
  direct:
    url: https://downloads.claude.ai/claude-code-releases/{version}/linux-{arch}/claude
    older_url: https://storage.googleapis.com/claude-code-dist-86c565f3-f756-42ad-8dfa-d59b1c096819/claude-code-releases/{version}/linux-{arch}/claude
    latest: https://downloads.claude.ai/claude-code-releases/latest
    checksums: ../manifest.json
    checksum_key: platforms.linux-{arch}.checksum
    executable: [claude]

hosts: [api.anthropic.com, mcp-proxy.anthropic.com, downloads.claude.ai] # the last serves plugins
login_hosts: [platform.claude.com, claude.com, claude.ai]
keys:
  ANTHROPIC_API_KEY: [api.anthropic.com]
  ANTHROPIC_AUTH_TOKEN: [api.anthropic.com]
  CLAUDE_CODE_OAUTH_TOKEN: [api.anthropic.com, mcp-proxy.anthropic.com]
base_urls:
  ANTHROPIC_BASE_URL: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, CLAUDE_CODE_OAUTH_TOKEN]
pass_env: [ANTHROPIC_MODEL, ANTHROPIC_DEFAULT_OPUS_MODEL, ANTHROPIC_DEFAULT_SONNET_MODEL, ANTHROPIC_DEFAULT_HAIKU_MODEL]

env:
  DISABLE_AUTOUPDATER: "1"
  DISABLE_UPDATES: "1"
  DISABLE_INSTALLATION_CHECKS: "1"
  DISABLE_ERROR_REPORTING: "1"
  IS_SANDBOX: "1" # or uid 0, as under rootless Docker, may not skip permission prompts

project_files:
  - .mcp.json
  - .claude/{settings,settings.local,launch,scheduled_tasks}.json
  - .claude/{agents,commands,hooks,skills}/**
routine_files: [.claude/settings.local.json]

moved:
  .claude: $CLAUDE_CONFIG_DIR
  .claude.json: $CLAUDE_CONFIG_DIR/.claude.json
import:
  - .claude/*.{md,sh,py,js,mjs}
  - .claude/{agents,commands,hooks,output-styles,rules,scripts,skills,themes,keybindings.json}
  - .claude/plugins/{cache,marketplaces}
settings:
  - file: .claude/settings.json
    drop:
      - "{apiKeyHelper,awsAuthRefresh,awsCredentialExport,gcpAuthRefresh,otelHeadersHelper,proxyAuthHelper,processWrapper}"
      - sandbox # cannot start in a container
      - env.{CLAUDE_CONFIG_DIR,DISABLE_AUTOUPDATER,DISABLE_UPDATES}
    commands: [hooks.*.*.hooks.*, "{statusLine,subagentStatusLine,fileSuggestion}"]
  - file: .claude/plugins/installed_plugins.json
  - file: .claude/plugins/known_marketplaces.json
  - file: .claude.json
    drop: ["*"]
    keep:
      - "{mcpServers,theme,editorMode,verbose,hasCompletedOnboarding,lastOnboardingVersion}"
      - projects.<project>.{mcpServers,hasTrustDialogAccepted,enabledMcpjsonServers,disabledMcpjsonServers,disabledMcpServers}
    commands: [mcpServers.*, projects.*.mcpServers.*]
history:
  folder: .claude/projects
  key: dashed
  files: ["*/*.jsonl", "*/*/subagents/*.jsonl"]
  cwd: cwd
  local: # a resumed conversation would otherwise start in the other side's permission mode
    - {when: {type: permission-mode}, clear: permissionMode}
login:
  - file: .claude/.credentials.json
    share: [claudeAiOauth]
  - file: .claude.json
    share: ["{oauthAccount,primaryApiKey,customApiKeyResponses,hasCompletedOnboarding}"]
