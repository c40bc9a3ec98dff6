apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: {{ quote .Values.rbac.aggregateView }}
rules:
  - {apiGroups: [helmward.io], resources: [helmreleases, chartsources, helmreleaseapprovals], verbs: [get, list, watch]}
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
  - {apiGroups: [helmward.io], resources: [helmreleaseapprovals], verbs: [get, list, watch]}
---
# This is aggregated to no other role, so the right to edit a release never brings the right to approve.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-approve
rules:
  - {apiGroups: [helmward.io], resources: [helmreleases, chartsources], verbs: [get, list, watch]}
  - {apiGroups: [helmward.io], resources: [helmreleaseapprovals], verbs: [get, list, watch, create, delete]}
