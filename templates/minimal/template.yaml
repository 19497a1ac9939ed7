name: minimal
description: Debian, and nothing else

# Any Linux image, or `base` for agentbox's own. A Dockerfile beside this file replaces base and build.
base: debian:13-slim
build:
  apt_install: []
  run: []

env: {}

# start_cmd: my-server --port 8000
# ready_cmd: test -e /tmp/ready
# resources: {cpu: 2, memory: 2048}

custom_commands:
  greet:
    description: Say hello
    cmd: echo "Hello, {who}"
    args:
      - {name: who, default: world}
