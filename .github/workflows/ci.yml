name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: jdx/mise-action@v3
      - run: sudo apt-get update && sudo apt-get install --yes zsh fish
      - run: .ci/run

  # The engines come from Debian 12, and keep their data on volumes, since overlays do not nest.
  engines:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container:
      image: debian:12
      options: --privileged --init
      volumes: [/var/tmp, /tmp]
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates git make docker.io iptables
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2 # for Kubernetes
      - run: make test-engines
        env:
          # The runner mounts its own engine's socket, and that engine does not see this container's files.
          DOCKER_HOST: unix:///var/tmp/agentbox-engine/docker.sock

  # These runners have no Docker, so the host side is only compiled and started.
  macos:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          check-latest: true
      - run: make build && dist/agentbox version
