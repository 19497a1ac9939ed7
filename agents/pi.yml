name: pi
description: pi, a small and extensible agent for many providers
unattended: [-p]

source:
  direct: # The npm package needs Node and an install of its dependencies; this build needs neither.
    url: https://github.com/earendil-works/pi/releases/download/v{version}/pi-linux-{arch}.tar.gz
    checksums: SHA256SUMS
    root: pi
    executable: [pi]

hosts: [api.anthropic.com, api.openai.com, chatgpt.com, generativelanguage.googleapis.com, openrouter.ai]
login_hosts: [platform.claude.com, auth.openai.com]
keys:
  ANTHROPIC_API_KEY: [api.anthropic.com]
  OPENAI_API_KEY: [api.openai.com]
  GEMINI_API_KEY: [generativelanguage.googleapis.com]
  OPENROUTER_API_KEY: [openrouter.ai]

env:
  PI_SKIP_VERSION_CHECK: "1"

project_files:
  - .pi/{settings,mcp}.json
  - .pi/extensions/**

moved:
  .pi/agent: $PI_CODING_AGENT_DIR
import:
  - .pi/agent/*.md
  - .pi/agent/{extensions,prompts,skills,themes,keybindings.json}
  - .agents/skills
settings:
  - file: .pi/agent/settings.json
    drop: ["{selfUpdateCommand,sessionDir,httpProxy}"]
    commands: ["{shellPath,npmCommand,externalEditor}"]
  - file: .pi/agent/models.json
  - file: .pi/agent/mcp.json
    commands: [mcpServers.*]
history:
  folder: .pi/agent/sessions
  key: wrapped
  files: ["*/*.jsonl"]
  header: {type: session}
  cwd: cwd
login:
  - file: .pi/agent/auth.json
    share: ["*"]
    fields: [type, key, access, refresh, expires, accountId, projectId, email]
    refuse: ["!*", "*$*"] # pi runs such a value as a command, or reads variables into it
