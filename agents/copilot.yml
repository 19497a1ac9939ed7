name: copilot
description: GitHub Copilot CLI

source:
  npm:
    package: "@github/copilot"
    download: "@github/copilot-linux-{arch}@{version}"
    executable: [copilot]
  direct:
    url: https://github.com/github/copilot-cli/releases/download/v{version}/copilot-linux-{arch}.tar.gz
    checksums: SHA256SUMS.txt
    executable: [copilot]
