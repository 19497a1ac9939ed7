services:
  agentbox:
    build:
      context: .agentbox
      dockerfile: Dockerfile.v1.agentbox
      network: host
    pids_limit: 4096

volumes:
  cache: # the presets mount it
    labels: {agentbox.role: cache}

x-agentbox:
  sudo: false
  host_caches: false
  registries:
    - apt-get indextargets --no-release-info --format '$$(REPO_URI)'
  network:
    mode: allowlist
    allow:
      - github.com
      - api.github.com
      - codeload.github.com
      - uploads.github.com
      - "*.githubusercontent.com"
