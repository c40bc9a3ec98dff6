---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-reconciler
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - namespaces
  - secrets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - events
  - serviceaccounts/token
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  verbs:
  - get
  - impersonate
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - list
  - watch
- apiGroups:
  - helmward.io
  resources:
  - chartsources
  - helmreleases
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - helmward.io
  resources:
  - chartsources/status
  - helmreleasepolicies/status
  - helmreleases/status
  verbs:
  - patch
- apiGroups:
  - helmward.io
  resources:
  - helmreleaseapprovals
  verbs:
  - delete
  - list
  - watch
- apiGroups:
  - helmward.io
  resources:
  - helmreleasepolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - storageclasses
  verbs:
  - get
