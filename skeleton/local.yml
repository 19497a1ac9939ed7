# Your own settings for the sandbox. agentbox never overwrites this file.
# It is a Compose file, merged last. Relative paths start at the project's root.

x-agentbox:
  # packages: [libpq-dev]       # Debian packages for the image
  # sudo: true                  # let sessions become root
  host_caches: false            # true: also read this machine's package caches
  network:
    mode: allowlist             # allowlist | public (any public address) | none
    # allow: [docs.example.com, "*.example.org", "db.example.com:5432"]
    # host_ports: [11434]       # this machine's loopback ports, at the same address inside
  # secrets:
  #   GH_TOKEN: [github.com, api.github.com]   # a host variable, and the hosts that may receive it

# services:
#   agentbox:
#     environment:
#       APP_ENV: development
#     ports: ["3000"]           # a server inside, at localhost:3000 on this machine
