name: pi
description: pi, a small and extensible agent for many providers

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
