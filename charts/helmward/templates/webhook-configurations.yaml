{{- /* They have no caBundle, and some have no path, so an upgrade leaves what the webhook has written there. */}}
{{- range .Files.Get "generated/manifests.yaml" | splitList "\n---\n" }}
{{- $configuration := fromYaml . }}
{{- $kept := list }}
{{- range $webhook := $configuration.webhooks }}
{{- if or $webhook.clientConfig.service.path (not $.Values.webhook.clientCAConfigMap) }}
{{- $kept = append $kept $webhook }}
{{- end }}
{{- $_ := set $webhook.clientConfig.service "namespace" $.Release.Namespace }}
{{- with $.Values.allowNamespaces }}
{{- $_ := set $webhook "namespaceSelector" (dict "matchExpressions" (list (dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" .))) }}
{{- end }}
{{- end }}
---
{{ set $configuration "webhooks" $kept | toYaml }}
{{- end }}
