---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helmward.io/crd-revision: "2"
  name: chartsources.helmward.io
spec:
  group: helmward.io
  names:
    categories:
    - helmward
    kind: ChartSource
    listKind: ChartSourceList
    plural: chartsources
    singular: chartsource
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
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
        description: ChartSource is a place that charts come from, with its credentials,
          for many HelmReleases to share.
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
            description: Where the source is, and how to reach it.
            properties:
              allowedNamespaces:
                description: |-
                  Other namespaces whose releases may use this source, and so its credentials, by their labels. An empty selector
                  allows all; without one, none.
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
              identity:
                description: Log in to the registry of a cloud with a token that the
                  cloud issues, instead of a password.
                properties:
                  provider:
                    description: 'The cloud: `aws` for ECR, `gcp` for Artifact Registry,
                      or `azure` for ACR.'
                    enum:
                    - aws
                    - gcp
                    - azure
                    type: string
                  serviceAccountName:
                    description: |-
                      A service account in this namespace that the cloud trusts. Without one, Helmward's own identity is used, if it
                      runs with `--allow-own-identity`.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - provider
                type: object
              interval:
                description: How often the source is polled, 1s or more, for releases
                  that set no interval of their own.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of 1s or more, such as 30s, 3m or 1h
                  rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1s')
              passCredentials:
                description: Also send the credentials to other hosts that the index
                  or a redirect points to.
                type: boolean
              plainHTTP:
                description: Talk to an OCI registry without TLS.
                type: boolean
              secretRef:
                description: A Secret in this namespace with credentials, with the
                  same keys as for a HelmRelease.
                properties:
                  name:
                    description: Name of the object.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              type:
                description: |-
                  The kind of source: `helm`, `oci` or `git`. Unset, `oci://` is `oci`, an SSH address or one that ends in `.git`
                  or holds `/_git/` is `git`, and any other is `helm`.
                enum:
                - helm
                - oci
                - git
                type: string
              url:
                description: 'Address of the source: a Helm repository, `oci://` and
                  a path in a registry, or a Git repository.'
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: must begin with https://, http://, oci:// or ssh://, or
                    be like git@host:path
                  rule: self.matches('^((https?|oci|ssh)://[^/]|[^/:@]+@[^/:]+:.)')
                - message: must not hold credentials; put them in a Secret and name
                    it in secretRef
                  rule: '!self.matches(''^(oci://[^/]*|(https?|ssh)://[^/]*:[^/]*)@'')'
              verify:
                description: The signature that every chart and values file from this
                  source must have.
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
                          description: The signer's email address, or the URL of their
                            workflow.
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
                  message: name a Secret with public keys, or for cosign without keys
                    set identities
                  reason: FieldValueRequired
                  rule: has(self.secretRef) || has(self.identities)
                - fieldPath: .identities
                  message: only the provider cosign has identities
                  reason: FieldValueForbidden
                  rule: '!has(self.identities) || self.provider == ''cosign'''
              webhookSecretRef:
                description: |-
                  A Secret in this namespace with the key `token`. A sender who has this token can trigger a poll of the source,
                  by a POST to `/hooks/<namespace>/<name>` on the reconciler's `--receiver-addr`.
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
            - url
            type: object
            x-kubernetes-validations:
            - fieldPath: .identity
              message: only a registry, whose URL begins with oci://, takes an identity
              reason: FieldValueForbidden
              rule: '!has(self.identity) || self.url.startsWith(''oci://'')'
            - fieldPath: .plainHTTP
              message: the token of an identity is never sent without TLS
              reason: FieldValueForbidden
              rule: '!has(self.identity) || !(has(self.plainHTTP) && self.plainHTTP)'
          status:
            default:
              observedGeneration: -1
            description: Whether the source answers. Releases never wait on this.
            properties:
              conditions:
                description: Ready, and Reconciling while it is not.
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
