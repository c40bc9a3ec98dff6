version: "2"
run:
  timeout: 15m
  build-tags: [e2e]
linters:
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - gocritic
    - gosec
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        helm:
          files: ["!**/internal/helm/**", "!**/test/**", "!$test"]
          deny:
            - {pkg: helm.sh/helm/v3/pkg/action, desc: only internal/helm runs Helm}
            - {pkg: helm.sh/helm/v3/pkg/kube, desc: only internal/helm runs Helm}
            - {pkg: helm.sh/helm/v3/pkg/storage, desc: only internal/helm runs Helm}
        api:
          files: ["**/api/**", "!$test"]
          deny:
            - {pkg: github.com/helmward/helmward, desc: the API imports nothing else of the project}
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    rules:
      # Tests run the programs, and read the files, that they chose themselves.
      - path: (_test\.go$|^test/)
        linters: [gosec]
      # A helper that takes a name reads better than one that knows it.
      - path: _test\.go$
        linters: [unparam]
      - path: _test\.go$
        linters: [revive]
        text: dot-imports
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/helmward/helmward]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
