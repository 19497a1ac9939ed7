name: node
description: Node.js with TypeScript

# A Dockerfile beside this file replaces base and build.
base: node:24-slim
build:
  apt_install: [git, ca-certificates]
  npm_install: [typescript]
  steps:
    - {type: workdir, args: [/app]}

# ports: [3000]
# start_cmd: node server.js
# ready_cmd: node -e "fetch('http://localhost:3000')"

custom_commands:
  script:
    description: Run a script of package.json
    cmd: npm run {name}
    timeout: 300
    args:
      - {name: name, default: test}
