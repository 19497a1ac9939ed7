name: claude
description: Claude Code, by Anthropic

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

hosts: [api.anthropic.com, mcp-proxy.anthropic.com]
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
