---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helmward.io/crd-revision: "3"
  name: helmreleasepolicies.helmward.io
spec:
  group: helmward.io
  names:
    categories:
    - helmward
    kind: HelmReleasePolicy
    listKind: HelmReleasePolicyList
    plural: helmreleasepolicies
    shortNames:
    - hrp
    singular: helmreleasepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.violationCount
      name: Violating
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: HelmReleasePolicy limits what the HelmReleases that it selects
          may deploy. Every policy that selects a release applies.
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
            description: The releases that the policy is for, and its rules.
            properties:
              action:
                default: Deny
                description: 'What a violation leads to: `Deny`, the default; `Warn`;
                  or `Audit`, which shows only in statuses and metrics.'
                enum:
                - Deny
                - Warn
                - Audit
                type: string
              allowedCharts:
                description: The charts that may be deployed.
                items:
                  description: AllowedChart allows versions of a chart.
                  properties:
                    name:
                      description: The name in its Chart.yaml, or a pattern such as
                        `redis*`.
                      minLength: 1
                      type: string
                    versions:
                      description: A semver range. Empty allows all.
                      type: string
                  required:
                  - name
                  type: object
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              allowedSources:
                description: |-
                  The URLs that charts, their dependencies and values may come from. A `*` stands for any part of one segment of
                  the host or the path, and a final `/*` for the path before it and all beneath.
                items:
                  type: string
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              allowedTargetNamespaces:
                description: |-
                  Patterns such as `team-*` for the target and storage namespaces, for that of every rendered object, and for the
                  name of a rendered Namespace. `$namespace` in one stands for the HelmRelease's own. Other cluster-scoped objects
                  are not limited by this.
                items:
                  type: string
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              forbidPrereleases:
                description: Forbid a chart whose version is a prerelease.
                type: boolean
              gates:
                description: |-
                  Gates for the selected releases, and for those that deploy into a selected namespace, besides their own. With
                  `Warn` or `Audit` they hold nothing, and a revision that did not wait for them is a violation.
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
              namespaceSelector:
                description: The namespaces whose HelmReleases are selected. Empty
                  selects all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              releaseSelector:
                description: The HelmReleases that are selected, by labels that their
                  authors control. Empty selects all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              requirePinnedVersion:
                description: |-
                  Require an exact version, a Git commit, the digest of a manifest or a chart digest, and a commit for each values
                  file from Git.
                type: boolean
              requireServiceAccount:
                description: Require `serviceAccountName`.
                type: boolean
              requireSignatures:
                description: The signatures that charts must have, by this policy's
                  own keys.
                items:
                  description: SignatureRule requires a signature of the charts from
                    some sources.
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
                            description: The signer's email address, or the URL of
                              their workflow.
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
                    keys:
                      description: 'Public keys as text: PEM, armoured PGP, or lines
                        of `authorized_keys`. One entry may be a `trusted_root.json`.'
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    provider:
                      description: 'The kind of signature: `cosign`, `helm` or `git`.'
                      enum:
                      - cosign
                      - helm
                      - git
                      type: string
                    sources:
                      description: Patterns as in `allowedSources`. Without any, the
                        rule is for all sources.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - provider
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .keys
                    message: list public keys, or for cosign without keys set identities
                    reason: FieldValueRequired
                    rule: has(self.keys) || has(self.identities)
                  - fieldPath: .identities
                    message: only the provider cosign has identities
                    reason: FieldValueForbidden
                    rule: '!has(self.identities) || self.provider == ''cosign'''
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              validations:
                description: Rules in CEL, with Kubernetes' own libraries.
                items:
                  description: Validation is a rule in CEL.
                  properties:
                    expression:
                      description: |-
                        Must be true. It sees `release`, the HelmRelease; `chart`, its Chart.yaml; `values`, merged over the chart's
                        defaults; and with `kinds`, `object`. One that cannot be evaluated is a violation.
                      maxLength: 16384
                      minLength: 1
                      type: string
                    kinds:
                      description: Evaluate the rule for each rendered object of these
                        kinds, hooks and CRDs included. `*` is every kind.
                      items:
                        pattern: ^(\*|[A-Z][-A-Za-z0-9]*)$
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    message:
                      description: What to tell the release's author. Defaults to
                        the expression.
                      maxLength: 512
                      type: string
                  required:
                  - expression
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            default:
              observedGeneration: -1
            description: The releases that violate it now.
            properties:
              conditions:
                description: Ready, which is false if the policy does not compile.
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
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              violationCount:
                description: How many HelmReleases violate the policy.
                type: integer
              violations:
                description: The first 100 of them, each with its first violation.
                  Their own statuses have the others.
                items:
                  description: ViolatingRelease names a HelmRelease that violates
                    a policy.
                  properties:
                    message:
                      description: The rule, the object if there is one, and what
                        is wrong.
                      type: string
                    name:
                      description: Name of the HelmRelease.
                      type: string
                    namespace:
                      description: Namespace of the HelmRelease.
                      type: string
                  required:
                  - message
                  - name
                  - namespace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
