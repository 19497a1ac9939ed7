services:
  agentbox:
    network_mode: bridge
    cap_add: [SYS_PTRACE, CAP_CHOWN]
    environment: [TOKEN]
    volumes: ["${HOME}/notes:/notes"]
x-agentbox:
  sudo: true
