nameReference:
  - kind: ConfigMap
    fieldSpecs:
      - {group: helmward.io, kind: HelmRelease, path: spec/valuesFrom/configMapKeyRef/name}
  - kind: Secret
    fieldSpecs:
      - {group: helmward.io, kind: HelmRelease, path: spec/valuesFrom/secretKeyRef/name}
      - {group: helmward.io, kind: HelmRelease, path: spec/valueFileSecrets/name}
      - {group: helmward.io, kind: HelmRelease, path: spec/chart/secretRef/name}
      - {group: helmward.io, kind: HelmRelease, path: spec/chart/chartPullSecret/name}
      - {group: helmward.io, kind: HelmRelease, path: spec/chart/verify/secretRef/name}
      - {group: helmward.io, kind: ChartSource, path: spec/secretRef/name}
      - {group: helmward.io, kind: ChartSource, path: spec/verify/secretRef/name}
      - {group: helmward.io, kind: ChartSource, path: spec/webhookSecretRef/name}
  - kind: ServiceAccount
    fieldSpecs:
      - {group: helmward.io, kind: HelmRelease, path: spec/serviceAccountName}
      - {group: helmward.io, kind: ChartSource, path: spec/identity/serviceAccountName}
  - kind: ChartSource
    group: helmward.io
    fieldSpecs:
      - {group: helmward.io, kind: HelmRelease, path: spec/chart/sourceRef/name}
      - {group: helmward.io, kind: HelmRelease, path: spec/valuesFrom/sourceFileRef/sourceRef/name}
  - kind: HelmRelease
    group: helmward.io
    fieldSpecs:
      - {group: helmward.io, kind: HelmRelease, path: spec/dependsOn/name}
      - {group: helmward.io, kind: HelmRelease, path: spec/gates/promoteFrom/name}
