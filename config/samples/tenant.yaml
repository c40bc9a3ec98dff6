# All that the tenant "shop" needs. The label brings it under the policy tenants-stay-at-home.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {tenant: shop}
---
# Helm acts as this account for the tenant's releases.
apiVersion: v1
kind: ServiceAccount
metadata: {name: deployer, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deployer, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects: [{kind: ServiceAccount, name: deployer, namespace: shop}]
---
# The team may write HelmReleases and ChartSources.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: team-releases, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: helmward-edit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: shop-team}]
---
# It may also edit the rest of its namespace. A release may name only the Secrets that its author may read.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: team, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: shop-team}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: releases, namespace: shop}
spec:
  hard: {count/helmreleases.helmward.io: "50"}
