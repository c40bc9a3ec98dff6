apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmward-reconciler
  namespace: {{ .Release.Namespace }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- $settings := .Values.reconciler }}
{{- $receiver := .Values.receiver | default dict }}
{{- $ports := list }}
{{- if $receiver.enabled }}
{{- $ports = list (dict "name" "receiver" "containerPort" 9292) }}
---
# Any replica of any shard takes a push.
apiVersion: v1
kind: Service
metadata:
  name: helmward-receiver
  namespace: {{ .Release.Namespace }}
  {{- with $receiver.serviceAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ $receiver.serviceType | default "ClusterIP" }}
  selector:
    {{- include "helmward.labels" "reconciler" | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: receiver}
{{- end }}
{{- $named := list }}
{{- range $shard := $settings.shards | default (list dict) }}
{{- $labels := printf "%s\nhelmward.io/shard: %q" (include "helmward.labels" "reconciler") ($shard.name | default "") }}
{{- if has $shard.name $named }}
{{- fail (print "reconciler.shards has two that are named " $shard.name) }}
{{- end }}
{{- $named = append $named $shard.name }}
{{- $args := list (print "--workers=" (int $settings.workers)) (list "--leader-election-id=helmward" $shard.name | compact | join "-") }}
{{- if not (dig "watchObjects" true $settings) }}
{{- $args = append $args "--watch-objects=false" }}
{{- end }}
{{- with $settings.eventsAddr }}
{{- $args = append $args (print "--events-addr=" .) }}
{{- end }}
{{- if $receiver.enabled }}
{{- $args = append $args "--receiver-addr=:9292" }}
{{- end }}
{{- with $shard.selector }}
{{- $args = append $args (print "--shard-selector=" .) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: helmward-reconciler{{ with $shard.name }}-{{ . }}{{ end }}
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  replicas: {{ $settings.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
  template:
    {{- include "helmward.pod" (dict "root" $ "component" "reconciler" "labels" $labels "args" $args "ports" $ports "grace" 60) | nindent 4 }}
{{- end }}
