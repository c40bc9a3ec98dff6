---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helmward.io/crd-revision: "7"
  name: helmreleases.helmward.io
spec:
  group: helmward.io
  names:
    categories:
    - helmward
    kind: HelmRelease
    listKind: HelmReleaseList
    plural: helmreleases
    shortNames:
    - hr
    - hwr
    singular: helmrelease
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.releaseName
      name: Release
      type: string
    - jsonPath: .status.chartVersion
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Healthy")].status
      name: Healthy
      type: string
    - jsonPath: .status.conditions[?(@.type=="Drifted")].status
      name: Drifted
      type: string
    - jsonPath: .status.conditions[?(@.type=="Pending")].reason
      name: Pending
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Healthy")].message
      name: Health message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          HelmRelease keeps one Helm release in step with a chart and its values.
          It gets a new Helm revision only when its spec hash or its chart digest changes.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: What to install, and how.
            properties:
              applyMethod:
                description: |-
                  How objects are written: `ClientSide` patches them as Helm 3 does, and `ServerSide` applies them as Helm 4 does.
                  Unset, the method of the last revision is kept, and a first install uses that of its `helmVersion`.
                enum:
                - ClientSide
                - ServerSide
                type: string
              argoCDApplication:
                description: |-
                  With `takeOwnership`, the Argo CD Application that has deployed the chart so far. Only its objects are then taken
                  over, and an install that finds any of them runs no hook.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Namespace of the object. Defaults to the HelmRelease's
                      own.
                    maxLength: 63
                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                    type: string
                required:
                - name
                type: object
              awaitReferences:
                description: |-
                  Admit the release with a warning if a ChartSource, a Secret, a ConfigMap or a key that it names is missing. The
                  release then waits for it. One with `dependsOn` always does.
                type: boolean
              chart:
                description: Where the chart comes from.
                properties:
                  chartPullSecret:
                    description: The old name of `secretRef`.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  digest:
                    description: |-
                      Deploy only a chart with this chart digest, as `status.chartDigest` shows it. It is not the digest of an archive
                      or of an OCI manifest.
                    maxLength: 71
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  git:
                    description: 'URL of a Git repository: `https://`, `ssh://` or
                      `git@host:path`.'
                    maxLength: 2048
                    minLength: 1
                    type: string
                  name:
                    description: Name of the chart in a Helm repository or a registry.
                    maxLength: 250
                    minLength: 1
                    type: string
                  path:
                    description: The chart's folder in a Git repository; `.` is its
                      root.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  ref:
                    description: |-
                      Instead of `version`: a Git branch, tag or commit, or in a registry any tag or the digest of a manifest. Without
                      either, a chart from Git is at the remote's HEAD.
                    maxLength: 256
                    type: string
                  repository:
                    description: URL of a Helm repository, which is the folder that
                      holds `index.yaml`, or `oci://` and a path in a registry.
                    maxLength: 2048
                    minLength: 1
                    type: string
                  secretRef:
                    description: |-
                      A Secret with credentials for the source: `username` and `password`, `ca.crt`, `tls.crt` and `tls.key`,
                      `identity` and `known_hosts`, `.dockerconfigjson`, `bearerToken`, or the keys of a GitHub App.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: Namespace of the object. Defaults to the HelmRelease's
                          own.
                        maxLength: 63
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                        type: string
                    required:
                    - name
                    type: object
                  skipDepUpdate:
                    description: Fetch no dependencies for a chart from Git, and use
                      what its `charts/` folder holds.
                    type: boolean
                  sourceRef:
                    description: A ChartSource to take the chart from.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: Namespace of the object. Defaults to the HelmRelease's
                          own.
                        maxLength: 63
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                        type: string
                    required:
                    - name
                    type: object
                  verify:
                    description: Deploy only a chart with this signature. One that
                      the ChartSource asks for is needed too.
                    properties:
                      identities:
                        description: Who may sign with cosign without a key.
                        items:
                          description: |-
                            SignerIdentity is a signer as a certificate of Sigstore names them. Each field is plain text, or a regular expression
                            that must match the whole value.
                          properties:
                            issuer:
                              description: The OIDC issuer that the signer has logged
                                in with.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            subject:
                              description: The signer's email address, or the URL
                                of their workflow.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - issuer
                          - subject
                          type: object
                        maxItems: 50
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      provider:
                        description: |-
                          The kind of signature: `cosign`; `helm`, for a provenance file; or `git`, for a commit or a tag that is signed
                          by PGP or SSH.
                        enum:
                        - cosign
                        - helm
                        - git
                        type: string
                      secretRef:
                        description: |-
                          A Secret in this namespace with public keys, under names that end in `.pub`, `.asc`, `.gpg` or `.sshpub`. With
                          `trusted_root.json` in it, identities are checked against that Sigstore instead of the public one.
                        properties:
                          name:
                            description: Name of the object.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - provider
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .secretRef
                      message: name a Secret with public keys, or for cosign without
                        keys set identities
                      reason: FieldValueRequired
                      rule: has(self.secretRef) || has(self.identities)
                    - fieldPath: .identities
                      message: only the provider cosign has identities
                      reason: FieldValueForbidden
                      rule: '!has(self.identities) || self.provider == ''cosign'''
                  version:
                    description: An exact version or a semver range, in quotes. Empty
                      is the newest stable version. For Git, it selects among the
                      tags.
                    maxLength: 256
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set exactly one of repository, git and sourceRef
                  rule: '[has(self.repository), has(self.git), has(self.sourceRef)].exists_one(x,
                    x)'
                - fieldPath: .name
                  message: name the chart to take from the repository
                  reason: FieldValueRequired
                  rule: '!has(self.repository) || has(self.name)'
                - fieldPath: .path
                  message: name the chart's folder in the Git repository; . is its
                    root
                  reason: FieldValueRequired
                  rule: '!has(self.git) || has(self.path)'
                - fieldPath: .secretRef
                  message: a ChartSource brings its own credentials; set secretRef
                    there
                  reason: FieldValueForbidden
                  rule: '!(has(self.sourceRef) && (has(self.secretRef) || has(self.chartPullSecret)))'
                - fieldPath: .chartPullSecret
                  message: this is the old name of secretRef; set only that
                  reason: FieldValueForbidden
                  rule: '!(has(self.secretRef) && has(self.chartPullSecret))'
              commonMetadata:
                description: Labels and annotations for every object, set after the
                  post-renderers.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set.
                    type: object
                type: object
              createNamespace:
                description: Create the target and storage namespaces if they are
                  missing. They are never deleted, unless the chart has them too.
                type: boolean
              deletionPolicy:
                description: 'What deleting the HelmRelease does to the Helm release:
                  `Uninstall`, the default, or `Orphan`, which leaves it.'
                enum:
                - Uninstall
                - Orphan
                type: string
              dependsOn:
                description: |-
                  HelmReleases that must be Ready before this one is installed or upgraded. If both are deleted, this one is
                  uninstalled first.
                items:
                  description: ObjectReference names an object in any namespace.
                  properties:
                    name:
                      description: Name of the object.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                      type: string
                    namespace:
                      description: Namespace of the object. Defaults to the HelmRelease's
                        own.
                      maxLength: 63
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              disableHooks:
                description: Run no hooks on install, upgrade and uninstall.
                type: boolean
              disableOpenAPIValidation:
                description: The API server validates every object. Its warnings about
                  unknown fields become events, unless this is true.
                type: boolean
              disablePreflight:
                description: Do not try the writes first, at admission or before a
                  revision. What the API server refuses then fails the revision.
                type: boolean
              disableSchemaValidation:
                description: Do not check the values against the chart's `values.schema.json`.
                type: boolean
              driftDetection:
                description: Whether objects that were changed or deleted are reported,
                  or restored.
                properties:
                  ignore:
                    description: Fields that others may change.
                    items:
                      description: DriftIgnore names fields that are left out of drift
                        detection.
                      properties:
                        paths:
                          description: JSON pointers, such as `/spec/replicas`. An
                            empty one is the whole object.
                          items:
                            pattern: ^(/.*)?$
                            type: string
                          maxItems: 100
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        target:
                          description: The objects that this is about. Without it,
                            all.
                          properties:
                            annotationSelector:
                              description: A selector of the same form for annotations.
                              type: string
                            group:
                              description: A regular expression for the API group.
                              type: string
                            kind:
                              description: A regular expression for the kind.
                              type: string
                            labelSelector:
                              description: A label selector, such as `app=web`.
                              type: string
                            name:
                              description: A regular expression for the name.
                              type: string
                            namespace:
                              description: A regular expression for the namespace.
                              type: string
                            version:
                              description: A regular expression for the API version.
                              type: string
                          type: object
                      required:
                      - paths
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  mode:
                    description: |-
                      `disabled`, the default; `warn`, which reports changed and deleted objects; or `correct`,
                      which restores them, and also replaces a Helm revision that was made by hand.
                    enum:
                    - disabled
                    - warn
                    - correct
                    type: string
                type: object
              forceUpgrade:
                description: Replace objects on upgrade instead of patching them,
                  as `helm upgrade --force` does.
                type: boolean
              gates:
                description: 'What a change must wait for: an approval, a window,
                  the chart''s age, or its promotion from another release.'
                properties:
                  approval:
                    description: |-
                      Which changes need a HelmReleaseApproval: `Always`; `Destructive`, those that delete or recreate a claim, a volume,
                      a namespace or a CRD, or delete a StatefulSet that takes its claims with it; or `Never`, the default.
                    enum:
                    - Never
                    - Destructive
                    - Always
                    type: string
                  minimumAge:
                    description: How long ago Helmward must first have seen a chart's
                      content, such as `72h`.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30m or 72h
                      rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')
                        && duration(self) >= duration('0s')
                  promoteFrom:
                    description: A HelmRelease that must have run a chart before this
                      one takes it.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: Namespace of the object. Defaults to the HelmRelease's
                          own.
                        maxLength: 63
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                        type: string
                      soak:
                        description: How long it must have been Healthy with that
                          chart digest, without a break. Unset, a moment is enough.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 30m or 72h
                          rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')
                            && duration(self) >= duration('0s')
                    required:
                    - name
                    type: object
                  windows:
                    description: When an upgrade may start. `Deny` wins, and any `Allow`
                      closes all other times.
                    items:
                      description: Window is a time that recurs, in which upgrades
                        are allowed or denied.
                      properties:
                        duration:
                          description: How long it lasts, in time that passes, whatever
                            the clocks do meanwhile.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration of 1s or more, such as 30m
                              or 48h
                            rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')
                              && duration(self) >= duration('1s')
                        schedule:
                          description: 'When it begins, in the five fields of cron:
                            minute, hour, day of the month, month and day of the week.'
                          maxLength: 256
                          minLength: 1
                          type: string
                        timeZone:
                          description: The zone of the schedule, such as `Europe/Berlin`.
                            Defaults to UTC.
                          maxLength: 64
                          type: string
                        type:
                          description: '`Allow` or `Deny`.'
                          enum:
                          - Allow
                          - Deny
                          type: string
                      required:
                      - duration
                      - schedule
                      - type
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              healthCheckExprs:
                description: Rules that say when objects are ready, for the wait and
                  for the condition `Healthy`.
                items:
                  description: |-
                    HealthCheck says in CEL when the objects of a kind are ready. The variables are the object's top-level fields, such as
                    `status`. An object whose `status.observedGeneration` is out of date is in progress. Otherwise the first true expression
                    of `inProgress`, `failed` and `current` decides.
                  properties:
                    apiVersion:
                      description: The API version of the objects. Only its group
                        counts.
                      maxLength: 317
                      minLength: 1
                      type: string
                    current:
                      description: True of an object that is ready.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    failed:
                      description: True of an object that has failed. That ends a
                        wait at once.
                      maxLength: 4096
                      type: string
                    inProgress:
                      description: True of an object that is still being worked on.
                      maxLength: 4096
                      type: string
                    kind:
                      description: Their kind. Without it, the rule is for each kind
                        of the group that has no rule of its own in this list.
                      maxLength: 63
                      type: string
                  required:
                  - apiVersion
                  - current
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              helmVersion:
                description: 'Which Helm loads and renders the chart: `v3`, the default,
                  or `v4`.'
                maxLength: 8
                type: string
                x-kubernetes-validations:
                - message: must be v3 or v4; convert a Helm 2 release with the helm-2to3
                    plugin first
                  rule: self in ['v3', 'v4']
              installTimeout:
                anyOf:
                - type: integer
                - type: string
                description: Takes the place of `timeout` until the release has been
                  installed. Defaults to `timeout`.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be 1 or more seconds without quotes, or a duration
                    such as 5m
                  rule: 'type(self) == int ? (self >= 1 && self <= 2147483647) : (self.matches(''^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$'')
                    && duration(self) >= duration(''1s''))'
              interval:
                description: |-
                  How often the source is polled, 1s or more, and drift is looked for in objects that cannot be watched. Unset, the
                  ChartSource's interval decides, and then the reconciler's `--charts-sync-interval`, or for Git its `--git-poll-interval`.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of 1s or more, such as 30s, 3m or 1h
                  rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
              maxHistory:
                description: How many revisions Helm's storage keeps; 0 keeps all.
                  Defaults to 10.
                format: int32
                minimum: 0
                type: integer
              postRenderers:
                description: Changes to the rendered manifest, applied in order.
                items:
                  description: PostRenderer changes the rendered manifest. It never
                    sees `crds/`.
                  properties:
                    includeHooks:
                      description: Change the hooks too.
                      type: boolean
                    kustomize:
                      description: Changes in the terms of a kustomization.
                      properties:
                        images:
                          description: Replacements of container images, applied after
                            the patches.
                          items:
                            description: Image replaces a container image wherever
                              it is used.
                            properties:
                              digest:
                                description: The digest to use instead of a tag.
                                type: string
                              name:
                                description: The image to replace, without its tag.
                                minLength: 1
                                type: string
                              newName:
                                description: The name to use instead.
                                type: string
                              newTag:
                                description: The tag to use instead.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        patches:
                          description: Patches, applied in order.
                          items:
                            description: Patch is a change to some of the objects.
                            properties:
                              patch:
                                description: A strategic merge patch or a JSON patch,
                                  as YAML or JSON text.
                                minLength: 1
                                type: string
                              target:
                                description: The objects to patch. A strategic merge
                                  patch without a target patches the object that it
                                  names.
                                properties:
                                  annotationSelector:
                                    description: A selector of the same form for annotations.
                                    type: string
                                  group:
                                    description: A regular expression for the API
                                      group.
                                    type: string
                                  kind:
                                    description: A regular expression for the kind.
                                    type: string
                                  labelSelector:
                                    description: A label selector, such as `app=web`.
                                    type: string
                                  name:
                                    description: A regular expression for the name.
                                    type: string
                                  namespace:
                                    description: A regular expression for the namespace.
                                    type: string
                                  version:
                                    description: A regular expression for the API
                                      version.
                                    type: string
                                type: object
                            required:
                            - patch
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              recreate:
                description: |-
                  Objects that are deleted and made anew when a change touches an immutable field. A StatefulSet keeps its pods and
                  its claims.
                items:
                  description: Selector picks objects as Kustomize does. All that
                    is set must match.
                  properties:
                    annotationSelector:
                      description: A selector of the same form for annotations.
                      type: string
                    group:
                      description: A regular expression for the API group.
                      type: string
                    kind:
                      description: A regular expression for the kind.
                      type: string
                    labelSelector:
                      description: A label selector, such as `app=web`.
                      type: string
                    name:
                      description: A regular expression for the name.
                      type: string
                    namespace:
                      description: A regular expression for the namespace.
                      type: string
                    version:
                      description: A regular expression for the API version.
                      type: string
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              redeployToken:
                description: Any new text here changes the spec hash, which is the
                  way to ask for an upgrade with nothing else changed.
                maxLength: 1024
                type: string
              releaseName:
                description: |-
                  Name of the Helm release. Defaults to `<namespace>-<name>`, or to `<namespace>-<target>-<name>` when the target
                  namespace is another one; over 53 characters, that is cut and hashed. It cannot change.
                maxLength: 53
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              resetValues:
                description: |-
                  Start each upgrade from the chart's defaults. With false, values of the deployed revision are kept unless they
                  are overridden. Defaults to true.
                type: boolean
              retry:
                description: Whether a failed install or upgrade is tried again where
                  it is not rolled back.
                properties:
                  enable:
                    description: |-
                      Try again after a failure, with a pause that doubles from 2 seconds up to 10 minutes. If `rollback` is enabled
                      too, a failed upgrade is rolled back first.
                    type: boolean
                  maxRetries:
                    description: |-
                      How often to try again; 0 is no limit. Defaults to 5. A new chart, new values or any edit of the spec outside `gates` start
                      the count anew.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              rollback:
                description: What follows a failed upgrade. Without it or `retry`,
                  the failed revision stays and the release is Stalled.
                properties:
                  disableHooks:
                    description: Run no rollback hooks.
                    type: boolean
                  enable:
                    description: Go back to the revision that last succeeded.
                    type: boolean
                  force:
                    description: Replace objects instead of patching them.
                    type: boolean
                  maxRetries:
                    description: |-
                      How often to try again; 0 is no limit. Defaults to 5. A new chart, new values or any edit of the spec outside `gates` start
                      the count anew.
                    format: int32
                    minimum: 0
                    type: integer
                  observeFor:
                    description: With `enable`, also go back if the release turns
                      unhealthy this soon after an upgrade. That is not retried.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of 1s or more, such as 30s, 10m
                        or 1h
                      rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')
                        && duration(self) >= duration('1s')
                  recreate:
                    description: Delete the pods of the release's workloads, so that
                      they are made anew.
                    type: boolean
                  retry:
                    description: With `enable`, try again after a failure, with a
                      pause that doubles from 2 seconds up to 10 minutes.
                    type: boolean
                  timeout:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'How long a rollback waits for each hook, and for
                      the workloads: seconds, or a duration. Defaults to 300.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be 1 or more seconds without quotes, or a duration
                        such as 5m
                      rule: 'type(self) == int ? (self >= 1 && self <= 2147483647)
                        : (self.matches(''^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$'')
                        && duration(self) >= duration(''1s''))'
                  wait:
                    description: Wait until the objects are ready before calling a
                      rollback deployed.
                    type: boolean
                type: object
              serviceAccountName:
                description: |-
                  A service account in the HelmRelease's namespace, as which Helm does everything. Defaults to the reconciler's
                  `--default-service-account`, and without that to the reconciler's own rights.
                maxLength: 253
                pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$
                type: string
              skipCRDs:
                description: Leave out the chart's `crds/` folder.
                type: boolean
              storageNamespace:
                description: Namespace of Helm's release Secrets. Defaults to the
                  target namespace. It cannot change.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              suspend:
                description: Start nothing new. An action that has begun runs to its
                  end, and deletion still uninstalls.
                type: boolean
              takeOwnership:
                description: Take over objects of the manifest that exist and belong
                  to no Helm release.
                type: boolean
              targetNamespace:
                description: Namespace that the chart is installed into. Defaults
                  to the HelmRelease's own. It cannot change.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              test:
                description: Whether the chart's tests are run.
                properties:
                  cleanup:
                    description: Delete the Pods and Jobs of tests that have all passed.
                      Defaults to true.
                    type: boolean
                  enable:
                    description: Run the tests once for each revision, as `helm test`
                      does. The release is Ready only when they have passed.
                    type: boolean
                  ignoreFailures:
                    description: Report a failed test, but stay Ready and do not roll
                      back.
                    type: boolean
                  timeout:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'How long to wait for each test: seconds, or a duration.
                      Defaults to 300.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be 1 or more seconds without quotes, or a duration
                        such as 5m
                      rule: 'type(self) == int ? (self >= 1 && self <= 2147483647)
                        : (self.matches(''^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$'')
                        && duration(self) >= duration(''1s''))'
                type: object
              timeout:
                anyOf:
                - type: integer
                - type: string
                description: 'How long to wait for each hook, and for the workloads:
                  seconds, or a duration such as `5m`. Defaults to 300.'
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be 1 or more seconds without quotes, or a duration
                    such as 5m
                  rule: 'type(self) == int ? (self >= 1 && self <= 2147483647) : (self.matches(''^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$'')
                    && duration(self) >= duration(''1s''))'
              upgradeCRDs:
                description: Also apply `crds/` on upgrade, and update CRDs that exist
                  already. CRDs from that folder are never deleted.
                type: boolean
              valueFileSecrets:
                description: Secrets whose key `values.yaml` is merged before all
                  other values. Deprecated in favour of `valuesFrom`.
                items:
                  description: LocalReference names an object in the same namespace.
                  properties:
                    name:
                      description: Name of the object.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              values:
                description: Values for the chart. They override those of `valuesFrom`,
                  except entries with a `targetPath`.
                nullable: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: Values kept elsewhere, merged in order. A change to a
                  ConfigMap or a Secret is deployed once it has settled.
                items:
                  description: ValuesSource is one place that values are read from.
                  properties:
                    chartFileRef:
                      description: A file of the chart.
                      properties:
                        optional:
                          description: Go on without it if the chart has no such file.
                          type: boolean
                        path:
                          description: Its path from the chart's root, such as `values-production.yaml`.
                            In Git it may be any file of the commit.
                          maxLength: 1024
                          minLength: 1
                          type: string
                      required:
                      - path
                      type: object
                    configMapKeyRef:
                      description: A key of a ConfigMap.
                      properties:
                        key:
                          description: The key to read. Defaults to `values.yaml`.
                          maxLength: 253
                          type: string
                        name:
                          description: Name of the object.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                        namespace:
                          description: Namespace of the object. Defaults to the HelmRelease's
                            own.
                          maxLength: 63
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                          type: string
                        optional:
                          description: Go on without it if the object or the key is
                            missing. Content that cannot be read is an error all the
                            same.
                          type: boolean
                      required:
                      - name
                      type: object
                    externalSourceRef:
                      description: A file on the web, polled as the chart's source
                        is.
                      properties:
                        optional:
                          description: Go on without it if the server says that it
                            has no such file. An outage is an error all the same.
                          type: boolean
                        url:
                          description: Its `https://` or `http://` address.
                          maxLength: 2048
                          minLength: 1
                          type: string
                      required:
                      - url
                      type: object
                    secretKeyRef:
                      description: A key of a Secret.
                      properties:
                        key:
                          description: The key to read. Defaults to `values.yaml`.
                          maxLength: 253
                          type: string
                        name:
                          description: Name of the object.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                        namespace:
                          description: Namespace of the object. Defaults to the HelmRelease's
                            own.
                          maxLength: 63
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                          type: string
                        optional:
                          description: Go on without it if the object or the key is
                            missing. Content that cannot be read is an error all the
                            same.
                          type: boolean
                      required:
                      - name
                      type: object
                    sourceFileRef:
                      description: A file in a Git repository, polled as the chart's
                        source is.
                      properties:
                        optional:
                          description: Go on without it if the commit has no such
                            file. A missing ChartSource or ref is an error all the
                            same.
                          type: boolean
                        path:
                          description: The file's path from the root of the repository.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        ref:
                          description: A branch, a tag or a commit. Empty is the remote's
                            HEAD.
                          maxLength: 256
                          type: string
                        sourceRef:
                          description: A ChartSource of the type `git`.
                          properties:
                            name:
                              description: Name of the object.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            namespace:
                              description: Namespace of the object. Defaults to the
                                HelmRelease's own.
                              maxLength: 63
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - path
                      - sourceRef
                      type: object
                    targetPath:
                      description: |-
                        Set the content as one literal string at this path, such as `a.b[0].c`, instead of reading it as YAML.
                        A backslash keeps a dot or a bracket in a key. These entries are applied last.
                      maxLength: 1024
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of configMapKeyRef, secretKeyRef, externalSourceRef,
                      chartFileRef and sourceFileRef
                    rule: '[has(self.configMapKeyRef), has(self.secretKeyRef), has(self.externalSourceRef),
                      has(self.chartFileRef), has(self.sourceFileRef)].exists_one(x,
                      x)'
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              wait:
                description: Wait until the release's objects are ready before calling
                  a revision deployed. Defaults to true.
                type: boolean
              waitForJobs:
                description: With `wait`, also wait until the release's Jobs have
                  completed.
                type: boolean
            required:
            - chart
            type: object
            x-kubernetes-validations:
            - fieldPath: .argoCDApplication
              message: 'needs takeOwnership: true; once the takeover is done, remove
                both'
              reason: FieldValueForbidden
              rule: '!has(self.argoCDApplication) || (has(self.takeOwnership) && self.takeOwnership)'
            - fieldPath: .releaseName
              messageExpression: '''cannot change from '' + oldSelf.releaseName +
                ''; create another HelmRelease and delete this one'''
              reason: FieldValueForbidden
              rule: '!has(oldSelf.releaseName) || (has(self.releaseName) && self.releaseName
                == oldSelf.releaseName)'
            - fieldPath: .targetNamespace
              messageExpression: '''cannot change from '' + oldSelf.targetNamespace
                + ''; create another HelmRelease and delete this one'''
              reason: FieldValueForbidden
              rule: '!has(oldSelf.targetNamespace) || (has(self.targetNamespace) &&
                self.targetNamespace == oldSelf.targetNamespace)'
            - fieldPath: .storageNamespace
              messageExpression: '''cannot change from '' + oldSelf.storageNamespace
                + ''; create another HelmRelease and delete this one'''
              reason: FieldValueForbidden
              rule: '!has(oldSelf.storageNamespace) || (has(self.storageNamespace)
                && self.storageNamespace == oldSelf.storageNamespace)'
          status:
            default:
              observedGeneration: -1
            description: 'What the reconciler last saw. It is a report: losing it
              upgrades nothing.'
            properties:
              aliasedSources:
                description: |-
                  The ChartSources that the dependencies of a chart from Git name by an alias. Admission checks edits of them as it does
                  those of `sourceRef`.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              chartDigest:
                description: Digest of the chart that is deployed.
                type: string
              chartVersion:
                description: Version of the chart that is deployed.
                type: string
              conditions:
                description: |-
                  Ready, Reconciling and Stalled, as kstatus reads them; ChartFetched, Released, Tested, RolledBack, Drifted, Healthy
                  and Pending.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              history:
                description: The last ten Helm revisions, newest first, each with
                  why it was made.
                items:
                  description: Revision describes one Helm revision.
                  properties:
                    approvalID:
                      description: The id of its change, if that was approved.
                      type: string
                    approvedBy:
                      description: Who approved it.
                      type: string
                    chartName:
                      description: Name of its chart.
                      type: string
                    chartVersion:
                      description: Version of its chart.
                      type: string
                    failure:
                      description: Why it failed, if it did.
                      type: string
                    message:
                      description: 'Why it was made, in full: the chart versions,
                        or the paths of the values that changed. Never the values.'
                      type: string
                    reason:
                      description: Why it was made, in one word.
                      type: string
                    revision:
                      description: Helm's revision number.
                      type: integer
                    signedBy:
                      description: Who signed its chart, if that was verified before
                        it was deployed.
                      type: string
                    status:
                      description: Helm's status of the revision.
                      type: string
                    time:
                      description: When the revision was made.
                      format: date-time
                      type: string
                  required:
                  - revision
                  - status
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              inventory:
                description: |-
                  The objects of the revision that the cluster holds, each with its health and drift. Of more than 250, the
                  healthy ones are left out first.
                items:
                  description: InventoryEntry is one object of a release, and how
                    it is doing.
                  properties:
                    apiVersion:
                      description: The object's API version.
                      type: string
                    drift:
                      description: 'How it differs from the manifest, if drift detection
                        has found that it does: the paths, never the content.'
                      type: string
                    health:
                      description: '`Healthy`, `Progressing`, `Unknown`, `Missing`
                        or `Degraded`.'
                      type: string
                    kind:
                      description: Its kind.
                      type: string
                    message:
                      description: Why it is not healthy.
                      type: string
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace, if it has one.
                      type: string
                    since:
                      description: When it stopped being healthy.
                      format: date-time
                      type: string
                  required:
                  - apiVersion
                  - health
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              inventoryOmitted:
                description: How many objects are left out of the inventory.
                type: integer
              inventoryRevision:
                description: The Helm revision that the inventory is of.
                type: integer
              lastAttemptedRevision:
                description: The source revision that was last tried.
                type: string
              lastHandledSync:
                description: The value of the annotation `helmward.io/sync` for which
                  the sources were last asked.
                type: string
              newestVersion:
                description: The highest stable version that a Helm repository or
                  a registry lists for the chart, whatever the spec allows.
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              pending:
                description: The change that a gate holds, if there is one.
                properties:
                  change:
                    description: The objects that it would change or make anew.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  chartDigest:
                    description: Digest of its chart.
                    type: string
                  chartVersion:
                    description: Version of its chart.
                    type: string
                  create:
                    description: The objects that it would create. Each of these lists
                      ends after 50 with a count of the rest.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  delete:
                    description: The objects that it would delete.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  destructive:
                    description: The objects that hold data, such as claims, which
                      it would delete or make anew.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  heldBy:
                    description: 'The gates that hold it: `Settling`, `TooNew`, `AwaitingPromotion`,
                      `OutsideWindow` or `AwaitingApproval`.'
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  id:
                    description: What a HelmReleaseApproval must name to approve this
                      change, and no other.
                    type: string
                  message:
                    description: What it waits for, in full.
                    type: string
                  notBefore:
                    description: The earliest time at which it can start, if a gate
                      opens with time.
                    format: date-time
                    type: string
                  revision:
                    description: 'Its source revision: the chart version, the digest
                      of an OCI manifest, or a Git commit.'
                    type: string
                  since:
                    description: When it was first held.
                    format: date-time
                    type: string
                  summary:
                    description: How it differs from what is deployed. It is empty
                      until the change has been planned, and so are the lists of objects.
                    type: string
                required:
                - chartDigest
                - chartVersion
                - heldBy
                - id
                - message
                - revision
                - since
                type: object
              pendingApprovalID:
                description: |-
                  The id of a change that is or was pending, for as long as an approval of it exists. If the spec comes to ask for
                  another change, Helmward deletes that approval.
                type: string
              phase:
                description: One word for where the release stands. The conditions
                  say more.
                type: string
              releaseName:
                description: Name of the Helm release.
                type: string
              releaseStatus:
                description: Helm's status of the newest revision, such as `deployed`
                  or `failed`.
                type: string
              revision:
                description: |-
                  The source revision that is deployed: a chart version, a Git commit, or for a `ref` in a registry the digest of
                  the manifest.
                type: string
              rollbackCount:
                description: How often the change that is wanted now has been rolled
                  back.
                type: integer
              sightings:
                description: When the deployed chart and up to 20 later ones were
                  first seen, oldest first. `minimumAge` counts from there.
                items:
                  description: Sighting says when Helmward first saw a chart's content
                    at the release's source.
                  properties:
                    chartDigest:
                      description: Digest of the chart.
                      type: string
                    firstSeen:
                      description: When it was first seen.
                      format: date-time
                      type: string
                    revision:
                      description: 'Its source revision: the chart version, the digest
                        of an OCI manifest, or a Git commit.'
                      type: string
                    sourceHash:
                      description: A hash of the source's URL, and of the chart's
                        name or its path and ref.
                      type: string
                  required:
                  - chartDigest
                  - firstSeen
                  - revision
                  - sourceHash
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              signedBy:
                description: Who signed the chart that is deployed, if it has been
                  verified.
                type: string
              soaks:
                description: How long the release has been Healthy with each of up
                  to 20 charts, oldest first. Others are promoted by this.
                items:
                  description: Soak says how long the release has been Healthy with
                    a chart.
                  properties:
                    chartDigest:
                      description: Digest of the chart.
                      type: string
                    chartVersion:
                      description: Version of the chart.
                      type: string
                    healthySince:
                      description: Since when the release has been Healthy with it,
                        if it is so now.
                      format: date-time
                      type: string
                    longestSeconds:
                      description: The longest earlier time without a break, in seconds.
                      format: int64
                      type: integer
                    sourceHash:
                      description: The hash of its source, as in a sighting.
                      type: string
                  required:
                  - chartDigest
                  - chartVersion
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              specHash:
                description: Spec hash of what is deployed.
                type: string
              violations:
                description: The first 20 rules of policies that what is deployed,
                  or a change that is held back, violates.
                items:
                  description: Violation is a rule that a HelmRelease breaks.
                  properties:
                    action:
                      description: The action of the policy.
                      enum:
                      - Deny
                      - Warn
                      - Audit
                      type: string
                    message:
                      description: The rule, the object if there is one, and what
                        is wrong.
                      type: string
                    policy:
                      description: Name of the HelmReleasePolicy.
                      type: string
                  required:
                  - action
                  - message
                  - policy
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              vouched:
                description: The revisions whose records Helmward vouches for. It
                  runs no hook and applies no object from any other.
                properties:
                  adopting:
                    description: True while these are someone else's revisions that
                      are yet to be adopted. Newer ones are then vouched for too.
                    type: boolean
                  revisions:
                    description: The recent revisions, and older ones that a rollback
                      may still go to.
                    items:
                      description: VouchedRevision says what the record of a revision
                        must hold.
                      properties:
                        digest:
                          description: A digest of its manifest, its hooks and its
                            values.
                          type: string
                        ended:
                          description: True once it has been seen to end. It is then
                            never resumed.
                          type: boolean
                        inputs:
                          description: |-
                            The Secrets and the ConfigMaps of other namespaces that its values came from. Only someone who may read them
                            may keep those values with `resetValues: false`.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        revision:
                          description: Helm's revision number.
                          type: integer
                      required:
                      - digest
                      - revision
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
