name: ralphex
description: ralphex, which works through a plan with claude or codex

source:
  direct:
    url: https://github.com/umputun/ralphex/releases/download/v{version}/ralphex_{version}_linux_{arch}.tar.gz
    checksums: ralphex_{version}_checksums.txt
    arch: {amd64: amd64}
    executable: [ralphex]

env:
  RALPHEX_DOCKER: "1" # turns off codex's own sandbox, which cannot start in a container

project_files:
  - .ralphex/config
  - .ralphex/{agents,prompts}/**

moved:
  .config/ralphex: $RALPHEX_CONFIG_DIR
import:
  - .config/ralphex/{agents,prompts,scripts}
settings:
  - file: .config/ralphex/config
    drop: [notify_*] # these hold tokens and private addresses
    commands: ["{claude_command,codex_command,vcs_command,custom_review_script}"]
