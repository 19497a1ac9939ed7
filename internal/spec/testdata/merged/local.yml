services:
  agentbox:
    environment: {WINNER: local}
    volumes: ["./fixtures:/fixtures:ro"]
    ports: ["3000:3000"]
    pids_limit: 500
    mem_limit: 1g
x-agentbox:
  network: {allow: [local.example.com], host_ports: [11434]}
