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
