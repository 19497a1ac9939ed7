# Your own agentbox settings. `agentbox config list` shows the values in effect.

# Where programs' sandboxes run. `agentbox provider config ID` sets a provider's options.
# provider: docker

# What `agentbox sandbox create` and the MCP server start, and for how many seconds.
# template: base
# timeout: 300

# The MCP server over HTTP. Without a token, each start makes a new one.
# mcp:
#   port: 9000

# A server that resolves allowed names, in place of the host's own.
# dns: 10.0.0.53

# Commands on the host that print a variable's value.
# secrets:
#   GH_TOKEN:
#     command: gh auth token

# With this, `agentbox c` is `agentbox run -- claude`.
# shortcuts:
#   c: run -- claude
