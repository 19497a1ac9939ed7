name: codex
description: Codex CLI, by OpenAI

source:
  npm:
    package: "@openai/codex"
    download: "@openai/codex@{version}-linux-{arch}"
    executable: [vendor/*/bin/codex, vendor/*/codex/codex]
  direct:
    url: https://github.com/openai/codex/releases/download/rust-v{version}/codex-package-{arch}-unknown-linux-musl.tar.gz
    checksums: codex-package_SHA256SUMS
    arch: {amd64: x86_64, arm64: aarch64}
    executable: [bin/codex]

hosts: [api.openai.com, chatgpt.com]
login_hosts: [auth.openai.com]
keys:
  OPENAI_API_KEY: [api.openai.com]
  CODEX_API_KEY: [api.openai.com]
base_urls:
  OPENAI_BASE_URL: [OPENAI_API_KEY, CODEX_API_KEY]

project_files:
  - .codex/{config.toml,hooks.json}
  - .codex/rules/**
  - .agents/**
