{{- $labels := include "helmward.labels" "webhook" }}
{{- $tls := .Values.tls }}
{{- $args := list "--namespace=$(POD_NAMESPACE)" "--shutdown-delay=5s" (print "--on-unreachable=" .Values.webhook.onUnreachable)
  "--reconciler-user=system:serviceaccount:$(POD_NAMESPACE):helmward-reconciler"
  (print "--tls=" $tls.mode) (print "--cert-secret=" $tls.secretName) (print "--cert-lifetime=" $tls.lifetime) }}
{{- with $tls.issuer }}
{{- $args = append $args (print "--cert-issuer=" .) }}
{{- end }}
{{- if .Values.webhook.clientCAConfigMap }}
{{- $args = append $args "--client-ca-file=/etc/helmward/client-ca/ca.crt" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmward-webhook
  namespace: {{ .Release.Namespace }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: helmward-webhook
  namespace: {{ .Release.Namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  selector:
    {{- $labels | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: 9443}
    # Both lead to the same port. Pods of a version without the token have another name for it, and so get no calls here.
    - {name: trusted, port: 8443, targetPort: admission}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: helmward-webhook
  namespace: {{ .Release.Namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.webhook.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
  template:
    {{- include "helmward.pod" (dict "root" . "component" "webhook" "labels" $labels "args" $args "grace" 40
      "clientCA" .Values.webhook.clientCAConfigMap "ports" (list (dict "name" "admission" "containerPort" 9443))) | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: helmward-webhook
  namespace: {{ .Release.Namespace }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
