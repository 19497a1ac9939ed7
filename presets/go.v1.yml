summary: Go
detect: [go.mod, go.work]
clients:
  - program: go
    reads: [GO*, XDG_CONFIG_HOME, $XDG_CONFIG_HOME/go/env, ~/.config/go/env, ~/Library/Application Support/go/env]
    mirrors:
      GOPROXY: go env GOPROXY
      GOSUMDB: go env GOSUMDB
    variables:
      GONOPROXY: go env GONOPROXY
      GONOSUMDB: go env GONOSUMDB
    cache:
      dir: echo "$(go env GOMODCACHE)/cache/download"
      feeds: /var/cache/agentbox/go/mod/cache/download
      except: [list, "*.lock", "*.partial", "*.tmp", "*.ziphash", "sumdb/*"]
---
services:
  agentbox:
    environment:
      GOBIN: /var/cache/agentbox/bin
      GOCACHE: /var/cache/agentbox/go/build
      GOMODCACHE: /var/cache/agentbox/go/mod
      GOTOOLCHAIN: auto # fetch a newer Go when go.mod asks for one
    volumes:
      - cache:/var/cache/agentbox

x-agentbox:
  toolchains:
    go: [golang-go]
  registries:
    - go env GOPROXY GOSUMDB
  network:
    allow:
      - storage.googleapis.com # large modules and Go releases are redirected here
