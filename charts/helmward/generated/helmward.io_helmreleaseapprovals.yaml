---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    helmward.io/crd-revision: "1"
  name: helmreleaseapprovals.helmward.io
spec:
  group: helmward.io
  names:
    categories:
    - helmward
    kind: HelmReleaseApproval
    listKind: HelmReleaseApprovalList
    plural: helmreleaseapprovals
    shortNames:
    - hwa
    singular: helmreleaseapproval
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.release
      name: Release
      type: string
    - jsonPath: .spec.id
      name: ID
      type: string
    - jsonPath: .spec.skipGates
      name: Skips gates
      type: boolean
    - jsonPath: .spec.approvedBy
      name: By
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          HelmReleaseApproval lets one change of a HelmRelease in its namespace go ahead. It cannot be edited, and Helmward
          deletes it once it is used or void.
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
            description: The change that is approved.
            properties:
              approvedBy:
                description: The user who created the approval. Admission sets it,
                  whatever was sent.
                maxLength: 1024
                type: string
              id:
                description: The id of the change, from the release's `status.pending.id`
                  or from `helmward diff`.
                maxLength: 253
                minLength: 1
                type: string
              release:
                description: Name of the HelmRelease.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              skipGates:
                default: false
                description: Also pass windows, the minimum age and promotion, those
                  of policies too. It is for an emergency.
                type: boolean
            required:
            - id
            - release
            type: object
            x-kubernetes-validations:
            - message: is immutable; delete this approval and create another
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
