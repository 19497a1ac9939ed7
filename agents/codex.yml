name: codex
description: Codex CLI, by OpenAI
unattended: [exec, --skip-git-repo-check]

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

moved:
  .codex: $CODEX_HOME
import:
  - .codex/*.md
  - .codex/{agents,hooks,prompts,rules,skills}
  - .codex/plugins/cache
  - .agents/skills
settings:
  - file: .codex/config.toml
    drop:
      - "{sandbox_mode,default_permissions,permissions,cli_auth_credentials_store,check_for_update_on_startup,sqlite_home,log_dir,projects}"
      - profiles.*.sandbox_mode
      - features.{daemon_auto_start,daemon_updates,in_app_updates}
    keep: [projects.<project>]
    commands: [notify, mcp_servers.*, hooks.*.*.hooks.*]
  - file: .codex/hooks.json
    commands: [hooks.*.*.hooks.*]
history:
  folder: .codex/sessions
  files: ["*/*/*/rollout-*.jsonl"]
  header: {type: session_meta}
  cwd: payload.cwd
  # A resumed thread takes its sandbox and approval policy from these. With the
  # container's, the host's Codex would run commands unconfined and unasked.
  local:
    - {when: {type: turn_context}, clear: payload}
    - {clear: payload.thread_settings}
    - {clear: payload.runtime_workspace_roots}
    - {clear: payload.resume_metadata}
login:
  - file: .codex/auth.json
    share: ["{auth_mode,OPENAI_API_KEY,tokens,last_refresh}"]
    # Codex itself does not log in with this variable.
    from_key: '{"auth_mode": "apikey", "OPENAI_API_KEY": ${OPENAI_API_KEY}}'
