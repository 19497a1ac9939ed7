name: claude
description: Claude Code, by Anthropic

source:
  npm:
    package: "@anthropic-ai/claude-code"
    download: "@anthropic-ai/claude-code-linux-{arch}@{version}"
    executable: [claude]
  direct:
    url: https://downloads.claude.ai/claude-code-releases/{version}/linux-{arch}/claude
    older_url: https://storage.googleapis.com/claude-code-dist-86c565f3-f756-42ad-8dfa-d59b1c096819/claude-code-releases/{version}/linux-{arch}/claude
    latest: https://downloads.claude.ai/claude-code-releases/latest
    checksums: ../manifest.json
    checksum_key: platforms.linux-{arch}.checksum
    executable: [claude]
