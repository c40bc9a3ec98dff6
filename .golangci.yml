version: "2"
run:
  timeout: 40m
  build-tags: [e2e]
linters:
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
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
          files: ["!**/test/**", "!$test"]
          deny:
            - {pkg: helm.sh/helm/v3/pkg/action, desc: internal/release is the executor}
            - {pkg: helm.sh/helm/v3/pkg/kube, desc: internal/cluster is the client}
            - {pkg: helm.sh/helm/v4/pkg/action, desc: Helm 4 only loads and renders}
            - {pkg: helm.sh/helm/v4/pkg/kube, desc: Helm 4 only loads and renders}
            - {pkg: helm.sh/helm/v4/pkg/storage, desc: Helm 4 only loads and renders}
        storage:
          files: ["!**/internal/record/**", "!**/test/**", "!$test"]
          deny:
            - {pkg: helm.sh/helm/v3/pkg/storage, desc: only internal/record knows Helm's Secrets}
        pure:
          files: ["**/internal/decide/**", "**/internal/gates/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: a decision is made from facts alone}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a decision is made from facts alone}
            - {pkg: net, desc: a decision is made from facts alone}
            - {pkg: os, desc: a decision is made from facts alone}
            - {pkg: context, desc: a decision is made from facts alone}
            - {pkg: math/rand, desc: a decision is made from facts alone}
            - {pkg: github.com/helmward/helmward/internal/cluster, desc: a decision is made from facts alone}
            - {pkg: github.com/helmward/helmward/internal/render, desc: a decision is made from facts alone}
        decisions:
          files: ["**/internal/**", "**/webhook/**", "!**/internal/decide/**", "!$test"]
          deny:
            - {pkg: github.com/helmward/helmward/internal/decide, desc: only the reconciler asks for a decision}
        executor:
          files: ["!**/internal/cli/template.go", "**/internal/**", "!$test"]
          deny:
            - {pkg: github.com/helmward/helmward/internal/release, desc: only the reconciler runs the executor; the webhook and `template` only read through it}
        programs:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/helmward/helmward/reconciler, desc: a stage does not know who runs it}
            - {pkg: github.com/helmward/helmward/webhook, desc: a stage does not know who runs it}
        cluster:
          files: ["**/internal/cluster/**", "!$test"]
          deny:
            - {pkg: github.com/helmward/helmward/api, desc: a cluster knows nothing of releases}
            - {pkg: github.com/helmward/helmward/internal/record, desc: a cluster knows nothing of releases}
            - {pkg: helm.sh/helm/v3/pkg/release, desc: a cluster knows nothing of releases}
        sources:
          files: ["!**/internal/source/**", "!**/test/**", "!$test"]
          list-mode: lax
          allow: [github.com/helmward/helmward/internal/source/address]
          deny:
            - {pkg: github.com/helmward/helmward/internal/source/, desc: package source is the way in}
        source-layers:
          files: ["**/internal/source/address/**", "**/internal/source/cache/**", "**/internal/source/transport/**", "!$test"]
          deny:
            - {pkg: github.com/helmward/helmward/internal/source/helmrepo, desc: what all sources share knows none of them}
            - {pkg: github.com/helmward/helmward/internal/source/oci, desc: what all sources share knows none of them}
            - {pkg: github.com/helmward/helmward/internal/source/git, desc: what all sources share knows none of them}
        api:
          files: ["**/api/**", "!$test"]
          deny:
            - {pkg: github.com/helmward/helmward, desc: the API imports nothing else of the project}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker)$', msg: the time is a fact that is passed in}
        - {pattern: '^metav1\.Now', msg: the time is a fact that is passed in}
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    rules:
      # Only the pure packages may not read a clock.
      - path-except: ^internal/(decide|gates)/
        linters: [forbidigo]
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
