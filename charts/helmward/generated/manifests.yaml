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
      path: /mutate-helmreleaseapproval
  failurePolicy: Fail
  name: approver.helmreleaseapprovals.helmward.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - helmward.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - helmreleaseapprovals
  sideEffects: None
  timeoutSeconds: 10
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
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: helmward-webhook
      namespace: helmward-system
      port: 8443
  failurePolicy: Ignore
  matchConditions:
  - expression: has(object.spec) && (oldObject == null || (!has(oldObject.metadata.deletionTimestamp)
      && object.spec != oldObject.spec))
    name: spec-changes
  - expression: has(object.spec) && (has(object.spec.valuesFrom) || has(object.spec.valueFileSecrets))
    name: has-references
  name: trusted.stamp.helmreleases.helmward.io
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
  sideEffects: None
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
      port: 8443
  failurePolicy: Ignore
  matchConditions:
  - expression: oldObject == null || (!has(oldObject.metadata.deletionTimestamp) &&
      object.spec != oldObject.spec)
    name: spec-changes
  name: trusted.validate.chartsources.helmward.io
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
      port: 8443
  failurePolicy: Ignore
  name: trusted.validate.helmreleaseapprovals.helmward.io
  rules:
  - apiGroups:
    - helmward.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - helmreleaseapprovals
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: helmward-webhook
      namespace: helmward-system
      port: 8443
  failurePolicy: Ignore
  matchConditions:
  - expression: oldObject == null || (!has(oldObject.metadata.deletionTimestamp) &&
      object.spec != oldObject.spec)
    name: spec-changes
  name: trusted.validate.helmreleases.helmward.io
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
      path: /validate-helmreleaseapproval
  failurePolicy: Fail
  name: validate.helmreleaseapprovals.helmward.io
  rules:
  - apiGroups:
    - helmward.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - helmreleaseapprovals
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
      (object.spec != oldObject.spec || object.metadata.?annotations[?'helmward.io/vouch'].orValue('')
      != oldObject.metadata.?annotations[?'helmward.io/vouch'].orValue('')))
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
---
# The API server calls mutating webhooks in the order of their configurations' names. This one sorts first, so the
# reconciler hears of an update before any other webhook can hold that up. It changes nothing and refuses nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: 0-helmward
webhooks:
# Only a trusted caller is heard: by a client certificate at the first entry, or by the token at the second.
- name: announce.helmreleases.helmward.io
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: helmward-webhook
      namespace: helmward-system
      path: /announce-helmrelease
  failurePolicy: Ignore
  matchConditions:
  - name: spec-changes
    expression: '!has(oldObject.metadata.deletionTimestamp) && has(object.spec) && object.spec != oldObject.spec'
  rules:
  - apiGroups: [helmward.io]
    apiVersions: [v1]
    operations: [UPDATE]
    resources: [helmreleases]
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
- name: trusted.announce.helmreleases.helmward.io
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: helmward-webhook
      namespace: helmward-system
      port: 8443
  failurePolicy: Ignore
  matchConditions:
  - name: spec-changes
    expression: '!has(oldObject.metadata.deletionTimestamp) && has(object.spec) && object.spec != oldObject.spec'
  rules:
  - apiGroups: [helmward.io]
    apiVersions: [v1]
    operations: [UPDATE]
    resources: [helmreleases]
  sideEffects: NoneOnDryRun
  timeoutSeconds: 3
