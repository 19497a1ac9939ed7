services:
  agentbox:
    environment: {WINNER: team, TEAM: "yes"}
    volumes: ["data:/data"]
    extra_hosts: ["models.test:host-gateway"]
    configs: [{source: motd, target: /etc/motd}]
configs:
  motd: {content: hello}
volumes:
  data:
x-agentbox:
  network: {allow: [team.example.com]}
