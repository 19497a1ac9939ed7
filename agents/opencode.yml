name: opencode
description: OpenCode, an open-source agent for many providers

source:
  npm:
    package: opencode-ai
    download: opencode-linux-{arch}@{version}
    arch: {amd64: x64-baseline} # also runs without AVX2, as under emulation
    executable: [bin/opencode]
  direct:
    url: https://github.com/anomalyco/opencode/releases/download/v{version}/opencode-linux-{arch}.tar.gz
    github_digest: true
    arch: {amd64: x64-baseline}
    executable: [opencode]
