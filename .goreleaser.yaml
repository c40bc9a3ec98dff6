# `make release` and `make publish` run this, once they have written the chart and install.yaml.
version: 2
project_name: helmward
dist: bin/dist

snapshot:
  version_template: "{{ .Env.RELEASE }}"

builds:
  - main: ./cmd/helmward
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64_v1, linux_arm64, darwin_amd64_v1, darwin_arm64, windows_amd64_v1]

archives:
  - files: [LICENSE]
    format_overrides: [{goos: windows, formats: [zip]}]

sboms:
  - artifacts: archive

checksum:
  name_template: checksums.txt
  extra_files: &bundle
    - glob: bin/release/install.yaml
    - glob: bin/release/helmward-*.tgz
    - glob: config/schemas/*.json

# The checksums cover every other file, so one signature is enough.
signs:
  - artifacts: checksum
    signature: "${artifact}.sigstore.json"
    cmd: sh
    args: [-c, '{{ .Env.COSIGN }} sign-blob --yes {{ .Env.COSIGN_FLAGS }} --bundle "${signature}" "${artifact}"']

# The manifest is written to bin/dist/krew. Krew's index takes it by a pull request.
krews:
  - skip_upload: true
    repository: {owner: "{{ .Env.GITHUB_OWNER }}", name: krew-index}
    url_template: "https://github.com/{{ .Env.GITHUB_OWNER }}/helmward/releases/download/v{{ .Version }}/{{ .ArtifactName }}"
    homepage: "https://github.com/{{ .Env.GITHUB_OWNER }}/helmward"
    short_description: Check, compare and steer Helmward's releases
    description: Validates HelmReleases, shows what a change would do, and approves, suspends and syncs releases.

release:
  prerelease: auto
  extra_files: *bundle
