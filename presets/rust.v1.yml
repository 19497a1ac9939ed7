summary: Rust and Cargo
detect: [Cargo.toml]
clients:
  - program: cargo
    reads: [CARGO_HOME, $CARGO_HOME/config.toml, ~/.cargo/config.toml]
    mirrors:
      # Cargo reads this file from every folder above a project.
      /.cargo/config.toml: |
        awk '/^ *\[/ { keep = /^ *\[(source|registries)\./ } keep && /^ *(\[|(replace-with|registry|index) *=)/' \
          "${CARGO_HOME:-$HOME/.cargo}/config.toml"
    cache:
      dir: echo "${CARGO_HOME:-$HOME/.cargo}/registry/cache"
      feeds: /var/cache/agentbox/cargo/registry/cache
---
services:
  agentbox:
    environment:
      CARGO_HOME: /var/cache/agentbox/cargo
      CARGO_INSTALL_ROOT: /var/cache/agentbox
    volumes:
      - cache:/var/cache/agentbox

x-agentbox:
  toolchains:
    rust: [cargo, rustc, rustfmt, rust-clippy]
  registries:
    # Cargo names its index only when it cannot reach it. Downloads come from a sibling host.
    - |
      CARGO_HOME=/tmp/cargo CARGO_NET_RETRY=0 cargo info cargo 2>&1 |
        sed -nE 's#.*https://([^./]+)\.([^/]+)/config.json.*#\1.\2 static.\2#p'
