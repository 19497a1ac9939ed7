name: python
description: Python with pytest

# A Dockerfile beside this file replaces base and build.
base: python:3.13-slim
build:
  apt_install: [git]
  pip_install: [pytest]
  steps:
    - {type: workdir, args: [/app]}

env:
  PYTHONUNBUFFERED: "1"

# ports: [8000]
# start_cmd: python -m http.server 8000
# ready_cmd: python -c "import socket; socket.create_connection(('localhost', 8000))"

custom_commands:
  test:
    description: Run the tests
    cmd: python -m pytest {path}
    timeout: 300
    args:
      - {name: path, default: ., description: A file or a folder}
