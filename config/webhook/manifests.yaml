---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: helmward
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: helmward-webhook
      namespace: helmward-system
      path: /mutate-helmrelease
  failurePolicy: Fail
  matchConditions:
  - expression: oldObject == null || (!has(oldObject.metadata.deletionTimestamp) &&
      has(object.spec) && object.spec != oldObject.spec)
    name: spec-changes
  name: default.helmreleases.helmward.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - helmward.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - helmreleases
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: helmward
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: helmward-webhook
      namespace: helmward-system
      path: /validate-chartsource
  failurePolicy: Fail
  matchConditions:
  - expression: oldObject == null || (!has(oldObject.metadata.deletionTimestamp) &&
      object.spec != oldObject.spec)
    name: spec-changes
  name: validate.chartsources.helmward.io
  rules:
  - apiGroups:
    - helmward.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - chartsources
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: helmward-webhook
      namespace: helmward-system
      path: /validate-helmreleasepolicy
  failurePolicy: Fail
  matchConditions:
  - expression: oldObject == null || (!has(oldObject.metadata.deletionTimestamp) &&
      object.spec != oldObject.spec)
    name: spec-changes
  name: validate.helmreleasepolicies.helmward.io
  rules:
  - apiGroups:
    - helmward.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - helmreleasepolicies
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: helmward-webhook
      namespace: helmward-system
      path: /validate-helmrelease
  failurePolicy: Fail
  matchConditions:
  - expression: oldObject == null || (!has(oldObject.metadata.deletionTimestamp) &&
      object.spec != oldObject.spec)
    name: spec-changes
  name: validate.helmreleases.helmward.io
  rules:
  - apiGroups:
    - helmward.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - helmreleases
  sideEffects: NoneOnDryRun
  timeoutSeconds: 30
