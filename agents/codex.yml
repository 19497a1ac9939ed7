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

files:
  # Codex's own sandbox cannot start in a container, and its background server updates itself.
  /etc/codex/config.toml: |
    sandbox_mode = "danger-full-access"
    openai_base_url = ${OPENAI_BASE_URL}
    check_for_update_on_startup = false
    cli_auth_credentials_store = "file"
    analytics.enabled = false
    [features]
    daemon_auto_start = false
    daemon_updates = false
    in_app_updates = false

project_files:
  - .codex/{config.toml,hooks.json}
  - .codex/rules/**
  - .agents/**
