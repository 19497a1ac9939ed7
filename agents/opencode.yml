name: opencode
description: OpenCode, an open-source agent for many providers
unattended: [run, --auto]

source:
  npm:
    package: opencode-ai
    download: opencode-linux-{arch}@{version}
    arch: {amd64: x64-baseline} # also runs without AVX2, as under emulation
    executable: [bin/opencode]
  direct:
    url: https://github.com/anomalyco/opencode/releases/download/v{version}/opencode-linux-{arch}.tar.gz
    github_digest: true
    arch: {amd64: x64-baseline}
    executable: [opencode]

hosts: [opencode.ai, models.opencode.ai, api.anthropic.com, api.openai.com, chatgpt.com, generativelanguage.googleapis.com, openrouter.ai]
login_hosts: [auth.openai.com]
keys:
  OPENCODE_API_KEY: [opencode.ai]
  ANTHROPIC_API_KEY: [api.anthropic.com]
  OPENAI_API_KEY: [api.openai.com]
  GEMINI_API_KEY: [generativelanguage.googleapis.com]
  OPENROUTER_API_KEY: [openrouter.ai]
base_urls:
  ANTHROPIC_BASE_URL: [ANTHROPIC_API_KEY]
  OPENAI_BASE_URL: [OPENAI_API_KEY]

env:
  OPENCODE_DISABLE_AUTOUPDATE: "1"

project_files:
  - opencode.{json,jsonc}
  - .opencode/{opencode.json,opencode.jsonc,tui.json,package.json}
  - .opencode/{agent,agents,command,commands,plugin,plugins,tool,tools}/**

moved:
  .config/opencode: $XDG_CONFIG_HOME/opencode
import:
  - .config/opencode/{AGENTS.md,agent,agents,command,commands,plugin,plugins,skill,skills,themes,tool,tools}
  - .agents/skills
settings:
  - {file: .config/opencode/opencode.json, drop: [autoupdate], commands: ["{mcp,lsp,formatter}.*"]}
  - {file: .config/opencode/opencode.jsonc, drop: [autoupdate], commands: ["{mcp,lsp,formatter}.*"]}
  - {file: .config/opencode/tui.json}
login:
  - file: .local/share/opencode/auth.json
    share: ["*"]
    fields: [type, key, access, refresh, expires, accountId]
    refuse: [wellknown] # such an entry loads settings from a server
