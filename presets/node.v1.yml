summary: Node.js, npm and pnpm
detect: [package.json]
masks:
  node_modules: [package.json]
clients:
  - program: npm
    reads: [npm_config_*, NPM_CONFIG_*, ~/.npmrc]
    mirrors:
      # A file, since a variable would overrule the project's .npmrc.
      /etc/npmrc: npm config list --no-update-notifier | grep -E '^(@[^ ]+:)?registry = '
    cache:
      dir: echo "$(npm config get cache --no-update-notifier)/_cacache/content-v2"
      feeds: /var/cache/agentbox/npm/_cacache/content-v2
---
services:
  agentbox:
    environment:
      npm_config_cache: /var/cache/agentbox/npm
      npm_config_globalconfig: /etc/npmrc
      npm_config_prefix: /var/cache/agentbox
      npm_config_update_notifier: "false"
      # Unless told where, pnpm puts its store in the project.
      npm_config_store_dir: /var/cache/agentbox/pnpm/store
      pnpm_config_store_dir: /var/cache/agentbox/pnpm/store
    volumes:
      - cache:/var/cache/agentbox

x-agentbox:
  toolchains:
    node: [nodejs, npm, g++]
  registries:
    - npm config get registry
  image_files:
    # Debian has no pnpm, so its first use fetches it into the cache. Version 10 runs on Debian's Node.js.
    /usr/local/bin/pnpm: |
      #!/bin/sh -e
      home=/var/cache/agentbox/pnpm/10
      if [ ! -d $$home ]; then
        mkdir -p /var/cache/agentbox/pnpm
        new=$$(mktemp -d $$home.XXXXXX)
        npm install --global --prefix "$$new" --loglevel error pnpm@10 >&2 </dev/null
        mv -T "$$new" $$home 2>/dev/null || rm -rf "$$new"
      fi
      exec $$home/bin/pnpm "$$@"
