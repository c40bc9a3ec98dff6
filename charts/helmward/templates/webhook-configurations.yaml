{{- /* They have no caBundle, so an upgrade leaves the one that was injected. */}}
{{- range .Files.Get "generated/manifests.yaml" | splitList "\n---\n" }}
{{- $configuration := fromYaml . }}
{{- range $webhook := $configuration.webhooks }}
{{- $_ := set $webhook.clientConfig.service "namespace" $.Release.Namespace }}
{{- with $.Values.allowNamespaces }}
{{- $_ := set $webhook "namespaceSelector" (dict "matchExpressions" (list (dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" .))) }}
{{- end }}
{{- end }}
---
{{ toYaml $configuration }}
{{- end }}
