{{- $labels := merge (dict "app.kubernetes.io/name" "helmward") .Values.monitoring.labels }}
{{- if .Values.monitoring.serviceMonitor }}
apiVersion: v1
kind: Service
metadata:
  name: helmward-metrics
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "helmward.labels" "metrics" | nindent 4 }}
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: helmward
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: helmward
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels:
      {{- include "helmward.labels" "metrics" | nindent 6 }}
  endpoints:
    - port: metrics
      {{- if dig "metrics" "secure" false .Values.AsMap }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      # Each pod makes a certificate of its own.
      tlsConfig: {insecureSkipVerify: true}
      {{- end }}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: helmward
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: helmward-dashboard
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (dict "grafana_dashboard" "1") $labels | toJson }}
data:
  helmward.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
