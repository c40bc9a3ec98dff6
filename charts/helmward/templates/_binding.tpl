{{/* Binds a role to a component's service account: in a namespace, or else everywhere. Takes root, name, component, kind, role and namespace. */}}
{{- define "helmward.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if not .namespace }}Cluster{{ end }}RoleBinding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind | default "ClusterRole" }}, name: {{ .role | default .name }}}
subjects:
  - {kind: ServiceAccount, name: helmward-{{ .component }}, namespace: {{ .root.Release.Namespace }}}
{{- end }}
