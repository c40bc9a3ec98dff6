# The releases of every tenant deploy only into the namespace that they are in, and as a service account of it.
apiVersion: helmward.io/v1
kind: HelmReleasePolicy
metadata:
  name: tenants-stay-at-home
spec:
  namespaceSelector:
    matchExpressions: [{key: tenant, operator: Exists}]
  allowedTargetNamespaces: [$namespace]
  requireServiceAccount: true
