name: cursor
description: Cursor CLI

source:
  direct: # Cursor publishes no checksum and no list of versions.
    url: https://downloads.cursor.com/lab/{version}/linux/{arch}/agent-cli-package.tar.gz
    latest: https://cursor.com/install
    latest_pattern: downloads\.cursor\.com/lab/([^/]+)/
    root: dist-package
    executable: [cursor-agent]
