name: gemini
description: Gemini CLI, by Google

source:
  npm:
    package: "@google/gemini-cli"
    executable: [bundle/gemini.js]
