# Every field that migrate carries. HOST stands for a server of the test.
apiVersion: flux.weave.works/v1beta1
kind: HelmRelease
metadata: {name: oldest}
spec:
  chart: {git: "ssh://git@HOST/all", path: charts/app, skipDepUpdate: true, secretRef: {name: key, namespace: keys}}
  timeout: 0
---
apiVersion: helm.fluxcd.io/v1
kind: HelmRelease
metadata: {name: old, labels: {team: a}}
spec:
  helmVersion: v3
  targetNamespace: edge
  chart: {repository: "http://HOST", name: app, version: "~1.0", ref: stray, chartPullSecret: {name: login}}
  values: {a: null}
  valueFileSecrets: [{name: first}]
  valuesFrom:
    - configMapKeyRef: {name: defaults, namespace: platform, key: all.yaml, optional: true}
    - externalSourceRef: {url: "http://HOST/values.yaml"}
    - chartFileRef: {path: production.yaml}
  timeout: 600
  maxHistory: 0
  resetValues: false
  forceUpgrade: true
  skipCRDs: true
  disableOpenAPIValidation: true
  rollback: {enable: true, retry: true, maxRetries: 0, timeout: 0, wait: true, force: true, recreate: true, disableHooks: true}
  test: {enable: true, ignoreFailures: true, timeout: 60, cleanup: false}
---
apiVersion: source.toolkit.fluxcd.io/v1beta2
kind: HelmRepository
metadata: {name: charts, namespace: kube-public}
spec: {url: "http://HOST", interval: 0s, secretRef: {name: login}, passCredentials: true}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: app}
spec: {url: "oci://HOST/app", insecure: true, ref: {semver: 1.x}, certSecretRef: {name: tls}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: app}
spec: {url: "http://HOST/all", interval: 1h, ref: {tag: v1}}
---
apiVersion: helm.toolkit.fluxcd.io/v2beta1
kind: HelmRelease
metadata: {name: repository}
spec:
  interval: 90s
  timeout: 1h30m
  chart:
    spec: {chart: app, valuesFile: production.yaml, sourceRef: {kind: HelmRepository, name: charts, namespace: kube-public}}
  postRenderers:
    - kustomize:
        patchesStrategicMerge: [{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a: b}}]
        patchesJson6902: [{target: {kind: ConfigMap}, patch: [{op: remove, path: /data/a}]}]
        images: [{name: app, newTag: "2"}]
---
apiVersion: helm.toolkit.fluxcd.io/v2beta2
kind: HelmRelease
metadata: {name: git}
spec:
  chart:
    spec: {chart: ./, valuesFiles: [values.yaml, env/a.yaml], ignoreMissingValuesFiles: true, sourceRef: {kind: GitRepository, name: app}}
  driftDetection: {mode: enabled, ignore: [{paths: [/spec/replicas], target: {kind: Deployment}}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: with-a-name-that-is-longer-than-helm-allows-for-a-release}
spec:
  chartRef: {kind: OCIRepository, name: app}
  targetNamespace: edge
  storageNamespace: vault
  serviceAccountName: deployer
  suspend: true
  dependsOn: [{name: git, readyExpr: "true"}]
  commonMetadata: {labels: {team: a}, annotations: {owner: b}}
  valuesFrom: [{kind: Secret, name: token, valuesKey: token, targetPath: auth.token, optional: true}]
  install: {createNamespace: true}
  upgrade: {crds: CreateReplace, force: true, disableHooks: true, remediation: {retries: -1}}
  rollback: {timeout: 500ms, disableWait: true}
  test: {enable: true, timeout: 2m}
