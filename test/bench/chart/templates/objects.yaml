apiVersion: apps/v1
kind: Deployment
metadata: {{- include "web.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {{- include "web.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "web.selector" . | nindent 8 }}
    spec:
      serviceAccountName: {{ ternary .Release.Name "default" .Values.serviceAccount.enabled }}
      containers:
        - name: web
          image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
          env: [{name: MESSAGE, value: {{ .Values.ui.message | quote }}}]
          ports: [{name: http, containerPort: {{ .Values.port }}}]
          readinessProbe: {httpGet: {path: /, port: http}}
          resources: {{- toYaml .Values.resources | nindent 12 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "web.metadata" . | nindent 2 }}
spec:
  selector: {{- include "web.selector" . | nindent 4 }}
  ports: [{name: http, port: 80, targetPort: http}]
{{- if .Values.serviceAccount.enabled }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "web.metadata" . | nindent 2 }}
{{- end }}
{{- if .Values.ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "web.metadata" . | nindent 2 }}
spec:
  ingressClassName: {{ .Values.ingress.className }}
  defaultBackend:
    service: {name: {{ .Release.Name }}, port: {name: http}}
{{- end }}
