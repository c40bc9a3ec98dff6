package main

import "github.com/helmward/helmward/test/testchart"

// chart renders a ConfigMap that is named after the release, and what its values switch on.
var chart = testchart.New("recovery", "1.0.0").With("templates/extras.yaml", `
{{- if .Values.claim }}
---
# With no controller to bind it, a claim is never ready.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
{{- end }}
{{- with .Values.countedHook }}
---
# Each run of this hook leaves one more ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  generateName: {{ . }}-
  labels: {hook: {{ . }}}
  annotations: {helm.sh/hook: {{ . }}}
{{- end }}
{{- with .Values.namedHook }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-hook
  annotations: {helm.sh/hook: {{ . | quote }}}
data: {revision: {{ $.Release.Revision | quote }}}
{{- end }}
{{- with .Values.jobHook }}
---
# With no node to run it, a Job ends when a test says so.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-hook
  annotations: {helm.sh/hook: {{ . | quote }}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: job, image: example.invalid/job}]
{{- end }}
`)
