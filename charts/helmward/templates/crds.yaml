{{- /* They are templates, as Helm never updates what is in crds/. */}}
{{- if .Values.crds }}
{{- range $path, $_ := .Files.Glob "generated/helmward.io_*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
