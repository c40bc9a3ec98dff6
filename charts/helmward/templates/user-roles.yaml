apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: {{ quote .Values.rbac.aggregateView }}
rules:
  - {apiGroups: [helmward.io], resources: [helmreleases, chartsources], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: {{ quote .Values.rbac.aggregateEdit }}
rules:
  - apiGroups: [helmward.io]
    resources: [helmreleases, chartsources]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
