name: gemini
description: Gemini CLI, by Google
unattended: [--skip-trust, --approval-mode=yolo, -p]

source:
  npm:
    package: "@google/gemini-cli"
    executable: [bundle/gemini.js]

packages: [nodejs]
interpreter: /usr/bin/node # whichever version the project pins

hosts: [generativelanguage.googleapis.com, cloudcode-pa.googleapis.com]
login_hosts: [oauth2.googleapis.com]
keys:
  GEMINI_API_KEY: [generativelanguage.googleapis.com]
base_urls:
  GOOGLE_GEMINI_BASE_URL: [GEMINI_API_KEY]
pass_env: [GEMINI_MODEL, GOOGLE_CLOUD_PROJECT]

env:
  NO_BROWSER: "1"
files:
  /etc/gemini-cli/settings.json: |
    {"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, "tools": {"sandbox": false}}
  # With a base URL and no chosen method, Gemini picks one that it then rejects.
  /etc/gemini-cli/system-defaults.json: |
    {
      ${if GEMINI_API_KEY}"security": {"auth": {"selectedType": "gemini-api-key"}},
      "privacy": {"usageStatisticsEnabled": false}
    }

project_files:
  - .gemini/{settings.json,.env,sandbox.Dockerfile,sandbox.bashrc,sandbox-macos-*.sb}
  - .gemini/{agents,commands,extensions,hooks,policies,skills}/**

moved:
  .gemini: $GEMINI_CLI_HOME/.gemini
import:
  - .gemini/{GEMINI.md,agents,commands,extensions,hooks,policies,skills}
  - .agents/skills
settings:
  - file: .gemini/settings.json
    drop: [security.auth]
    commands: [hooks.*.*.hooks.*, mcpServers.*, "tools.{discoveryCommand,callCommand}"]
  - file: .gemini/trustedFolders.json
    drop: ["*"]
    keep: [<project>]
login:
  - file: .gemini/oauth_creds.json
    share: ["{access_token,refresh_token,id_token,token_type,scope,expiry_date}"]
  - file: .gemini/google_accounts.json
    share: [active]
  - file: .gemini/settings.json
    share: [security.auth.selectedType]
