# In production, nothing changes unless someone edits a HelmRelease.
apiVersion: helmward.io/v1
kind: HelmReleasePolicy
metadata:
  name: pinned-in-production
spec:
  namespaceSelector:
    matchLabels: {environment: production}
  requirePinnedVersion: true
  forbidPrereleases: true
