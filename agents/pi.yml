name: pi
description: pi, a small and extensible agent for many providers

source:
  direct: # The npm package needs Node and an install of its dependencies; this build needs neither.
    url: https://github.com/earendil-works/pi/releases/download/v{version}/pi-linux-{arch}.tar.gz
    checksums: SHA256SUMS
    root: pi
    executable: [pi]
