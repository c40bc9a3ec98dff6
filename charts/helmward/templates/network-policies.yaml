{{- /* After `helm upgrade --reuse-values` from a chart that had no such value, it is missing. */}}
{{- $policy := .Values.networkPolicy | default (dict "enabled" true) }}
{{- if $policy.enabled }}
{{- range $component := list "webhook" "reconciler" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: helmward-{{ $component }}
  namespace: {{ $.Release.Namespace }}
spec:
  podSelector:
    matchLabels:
      {{- include "helmward.labels" $component | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    # Some network plugins apply policies to the kubelet's probes too.
    - ports: [{port: 8081}]
    - ports: [{port: 8080}]
      {{- with $policy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- if eq $component "webhook" }}
    - ports: [{port: 9443}]
      {{- with $policy.webhookFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- else }}
    {{- if dig "receiver" "enabled" false $.Values.AsMap }}
    - ports: [{port: 9292}]
      {{- with $policy.receiverFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
    {{- range $.Values.reconciler.extraArgs }}
    {{- if regexMatch "^--listen=.*:[0-9]+$" . }}
    - ports: [{port: {{ regexFind "[0-9]+$" . }}}]
    {{- end }}
    {{- end }}
    {{- end }}
    {{- range $policy.extraIngress }}
    - {{ toJson . }}
    {{- end }}
  {{- with $policy.egress }}
  egress: {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
