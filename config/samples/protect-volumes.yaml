# In production, an upgrade that would delete or recreate a claim, a volume, a namespace or a CRD needs an approval.
apiVersion: helmward.io/v1
kind: HelmReleasePolicy
metadata:
  name: protect-volumes
spec:
  namespaceSelector:
    matchLabels: {environment: production}
  gates:
    approval: Destructive
