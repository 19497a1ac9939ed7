summary: Python, pip and uv
detect: [pyproject.toml, requirements.txt, setup.py, Pipfile]
masks:
  .venv: [pyproject.toml, requirements.txt, setup.py, Pipfile]
clients:
  - program: python3
    reads: [PIP_*, UV_*, XDG_*_HOME, /etc/pip.conf, ~/.pip/pip.conf, ~/.config/pip/pip.conf, ~/Library/Application Support/pip/pip.conf]
    mirrors:
      PIP_INDEX_URL: printenv PIP_INDEX_URL || python3 -m pip config get global.index-url
      PIP_EXTRA_INDEX_URL: printenv PIP_EXTRA_INDEX_URL || python3 -m pip config get global.extra-index-url
      UV_DEFAULT_INDEX: printenv UV_DEFAULT_INDEX || printenv UV_INDEX_URL
    cache:
      dir: echo "$(python3 -m pip cache dir)/http-v2"
      feeds: /var/cache/agentbox/pip/http-v2
---
services:
  agentbox:
    environment:
      PIP_BREAK_SYSTEM_PACKAGES: "1" # outside a venv, install into the sandbox's home
      PIP_CACHE_DIR: /var/cache/agentbox/pip
      UV_CACHE_DIR: /var/cache/agentbox/uv
      UV_LINK_MODE: copy # the cache and .venv are different volumes
    volumes:
      - cache:/var/cache/agentbox

x-agentbox:
  toolchains:
    python: [python3, python3-dev, python3-pip, python3-venv, python-is-python3]
  registries:
    - python3 -c 'from pip._internal.models.index import PyPI; print(PyPI.simple_url, PyPI.file_storage_domain)'
  network:
    allow:
      - releases.astral.sh # the Python builds that uv installs
