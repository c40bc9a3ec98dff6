---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helmward.io/crd-revision: "1"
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
    - jsonPath: .spec.releaseName
      name: Release
      type: string
    - jsonPath: .status.chartVersion
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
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
              chart:
                description: Where the chart comes from.
                properties:
                  name:
                    description: Name of the chart in the repository.
                    maxLength: 250
                    minLength: 1
                    type: string
                  repository:
                    description: 'URL of a Helm repository: the folder that holds
                      `index.yaml`.'
                    maxLength: 2048
                    minLength: 1
                    type: string
                  secretRef:
                    description: 'A Secret with credentials for the source: `username`
                      and `password`, `ca.crt`, `tls.crt` and `tls.key`.'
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
                  version:
                    description: An exact version or a semver range, in quotes. Empty
                      is the newest stable version.
                    maxLength: 256
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: set exactly one of repository and sourceRef
                  rule: has(self.repository) != has(self.sourceRef)
                - fieldPath: .secretRef
                  message: a ChartSource brings its own credentials; set secretRef
                    there
                  reason: FieldValueForbidden
                  rule: '!(has(self.sourceRef) && has(self.secretRef))'
              createNamespace:
                description: Create the target and storage namespaces if they are
                  missing. They are never deleted.
                type: boolean
              deletionPolicy:
                description: 'What deleting the HelmRelease does to the Helm release:
                  `Uninstall`, the default, or `Orphan`, which leaves it.'
                enum:
                - Uninstall
                - Orphan
                type: string
              disableHooks:
                description: Run no hooks on install, upgrade and uninstall.
                type: boolean
              disableOpenAPIValidation:
                description: The API server validates every object. Its warnings about
                  unknown fields become events, unless this is true.
                type: boolean
              forceUpgrade:
                description: Replace objects on upgrade instead of patching them,
                  as `helm upgrade --force` does.
                type: boolean
              helmVersion:
                description: Only `v3` is accepted.
                maxLength: 8
                type: string
                x-kubernetes-validations:
                - message: only v3 is supported; convert a Helm 2 release with the
                    helm-2to3 plugin first
                  rule: self == 'v3'
              interval:
                description: |-
                  How often the source is polled, 1s or more. Unset, the ChartSource's interval decides, and then the
                  reconciler's `--charts-sync-interval`.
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
              targetNamespace:
                description: Namespace that the chart is installed into. Defaults
                  to the HelmRelease's own. It cannot change.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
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
              values:
                description: Values for the chart. They override those of `valuesFrom`,
                  except entries with a `targetPath`.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: Values kept elsewhere, merged in order. A change to a
                  ConfigMap or a Secret takes effect at once.
                items:
                  description: ValuesSource is one place that values are read from.
                  properties:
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
                    targetPath:
                      description: |-
                        Set the content as one literal string at this path, such as `a.b[0].c`, instead of reading it as YAML.
                        A backslash keeps a dot or a bracket in a key. These entries are applied last.
                      maxLength: 1024
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of configMapKeyRef and secretKeyRef
                    rule: has(self.configMapKeyRef) != has(self.secretKeyRef)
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
              chartDigest:
                description: Digest of the chart that is deployed.
                type: string
              chartVersion:
                description: Version of the chart that is deployed.
                type: string
              conditions:
                description: Ready, Reconciling and Stalled, as kstatus reads them;
                  ChartFetched, Released and Drifted.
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
              lastAttemptedRevision:
                description: The source revision that was last tried.
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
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
                description: 'The source revision that is deployed: a chart version.'
                type: string
              specHash:
                description: Spec hash of what is deployed.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
