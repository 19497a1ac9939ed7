# docs/releasing.md explains the variables.
version: 2
project_name: agentbox

before:
  hooks:
    - make guests scripts/macos/build.mod

builds:
  - main: ./cmd/agentbox
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags:
      - -trimpath
      - -modfile={{ if eq .Os "darwin" }}scripts/macos/build.mod{{ else }}go.mod{{ end }}
    tags: [prebuiltguest] # the binary carries both guests, so users need no Go
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags:
      - -s -w
      - -X {{ .ModulePath }}/internal/version.release={{ .Version }}
      - -X {{ .ModulePath }}/internal/install/selfupdate.releasesURL={{ envOrDefault "AGENTBOX_RELEASES_URL" "" }}

# scripts/install.sh and internal/install/selfupdate rely on these two names.
archives:
  - name_template: "agentbox_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    files: [LICENSE, README.md, completions/*]

checksum:
  name_template: checksums.txt

release:
  prerelease: auto

homebrew_casks:
  - description: Run AI coding agents in a Docker sandbox
    homepage: '{{ trimsuffix (envOrDefault "AGENTBOX_RELEASES_URL" "") "/releases" }}'
    completions:
      bash: completions/agentbox.bash
      zsh: completions/agentbox.zsh
      fish: completions/agentbox.fish
    repository:
      owner: '{{ envOrDefault "GITHUB_REPOSITORY_OWNER" "" }}'
      name: homebrew-tap
      token: "{{ .Env.HOMEBREW_TAP_TOKEN }}"
    skip_upload: '{{ if isEnvSet "HOMEBREW_TAP_TOKEN" }}auto{{ else }}true{{ end }}'
    hooks:
      post:
        # The binary is not notarised, and macOS would refuse to run it.
        install: |
          if OS.mac?
            system_command "/usr/bin/xattr", args: ["-dr", "com.apple.quarantine", "#{staged_path}/agentbox"]
          end
