# Releases in the namespaces of tenants grant nothing across the cluster.
apiVersion: helmward.io/v1
kind: HelmReleasePolicy
metadata:
  name: no-cluster-rbac-from-tenants
spec:
  namespaceSelector:
    matchExpressions: [{key: tenant, operator: Exists}]
  validations:
    - kinds: [ClusterRole, ClusterRoleBinding]
      message: tenants may create only Roles and RoleBindings
      expression: "false"
