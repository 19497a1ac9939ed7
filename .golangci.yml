version: "2"

run:
  build-tags: [prebuiltguest, cluster, stress]

linters:
  # errcheck, govet, ineffassign, staticcheck and unused
  default: standard
  enable:
    - bodyclose # a supervisor lives for days
    - depguard # imports point one way
    - errorlint # callers branch on wrapped errors
    - forbidigo # output goes through ui.Streams
    - misspell # messages are the interface
    - nolintlint # an exception states its reason
    - testifylint # a swapped or empty assertion passes quietly
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        docker:
          files: ["$all", "!**/internal/engine/**"]
          deny:
            - pkg: github.com/docker/docker
              desc: only internal/engine talks to Docker, so that a move to its successor module touches nothing else
            - pkg: github.com/docker/compose
              desc: only internal/engine uses Compose, for the same reason
        cobra:
          files: ["**/internal/**", "!**/internal/cli/**"]
          deny:
            - pkg: github.com/spf13/cobra
              desc: only internal/cli parses the command line
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|print|println)$
          msg: write to ui.Streams
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      # Going on after a failed check of an error often shows more.
      disable: [require-error]
  exclusions:
    # Close, Flush and printing to a terminal
    presets: [std-error-handling]
    rules:
      - path-except: ^internal/
        linters: [forbidigo]
      # A list of sandboxes also holds those that were reached before an error.
      - text: "SA5001: .* deferring (all|running)\\.Close"
        linters: [staticcheck]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/agentbox-cli/agentbox]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
