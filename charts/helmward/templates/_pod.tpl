{{/* Takes the name of a component. */}}
{{- define "helmward.labels" -}}
app.kubernetes.io/name: helmward
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* What the two Deployments' pods have in common. Takes root, component, labels, args, ports, grace and clientCA. */}}
{{- define "helmward.pod" -}}
{{- $values := .root.Values }}
{{- $own := get $values .component -}}
metadata:
  labels:
    {{- .labels | nindent 4 }}
    {{- with $values.podLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with $own.podAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: helmward-{{ .component }}
  terminationGracePeriodSeconds: {{ .grace }}
  enableServiceLinks: false
  # The image names its user, so a cluster that assigns user ids, as OpenShift does, is free to choose another.
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- .labels | nindent 10 }}
  {{- range $field, $value := merge (pick $own "nodeSelector" "tolerations" "affinity" "priorityClassName") (pick $values "imagePullSecrets") }}
  {{- if $value }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
  containers:
    - name: {{ .component }}
      image: "{{ $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}{{ with $values.image.digest }}@{{ . }}{{ end }}"
      imagePullPolicy: {{ $values.image.pullPolicy }}
      args:
        - {{ .component }}
        - --log-format={{ $values.logFormat }}
        - --cache-dir=/cache
        - --cache-disk-size={{ int $values.cacheSizeMiB }}Mi
        {{- if dig "metrics" "secure" false $values.AsMap }}
        - --metrics-secure
        {{- end }}
        {{- if $values.allowOwnIdentity }}
        - --allow-own-identity
        {{- end }}
        {{- with $values.reconciler.defaultServiceAccount }}
        - {{ print "--default-service-account=" . | quote }}
        {{- end }}
        {{- range $values.allowNamespaces }}
        - --allow-namespace={{ . }}
        {{- end }}
        {{- range concat .args $values.extraArgs $own.extraArgs }}
        - {{ quote . }}
        {{- end }}
      env:
        - name: POD_NAMESPACE
          valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
        {{- with dig "limits" "memory" "" ($own.resources | default dict) }}
        - name: GOMEMLIMIT
          value: {{ include "helmward.memoryLimit" . | quote }}
        {{- end }}
        {{- with $values.extraEnv }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      ports:
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        {{- range .ports }}
        - {{ toJson . }}
        {{- end }}
      # The process exits by itself, with the cause, before this probe would end it.
      startupProbe:
        httpGet: {path: /healthz, port: health}
        periodSeconds: 2
        failureThreshold: 90
      livenessProbe:
        httpGet: {path: /healthz, port: health}
        periodSeconds: 20
        timeoutSeconds: 5
      readinessProbe:
        httpGet: {path: /readyz, port: health}
        periodSeconds: 2
        timeoutSeconds: 5
      terminationMessagePolicy: FallbackToLogsOnError
      resources:
        {{- toYaml $own.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: cache, mountPath: /cache}
        - {name: tmp, mountPath: /tmp}
        {{- if .clientCA }}
        - {name: client-ca, mountPath: /etc/helmward/client-ca, readOnly: true}
        {{- end }}
  volumes:
    - name: cache
      emptyDir: {}
    # The commands keep their cache here when they are run in the pod.
    - name: tmp
      emptyDir: {}
    {{- with .clientCA }}
    - name: client-ca
      configMap: {name: {{ quote . }}}
    {{- end }}
{{- end }}

{{/* Half of a memory limit, in bytes. The rest is for the processes that render. */}}
{{- define "helmward.memoryLimit" -}}
{{- $text := kindIs "string" . | ternary . (toString (int64 .)) }}
{{- $unit := regexFind "[A-Za-z]*$" $text }}
{{- $factor := get (dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824) $unit | required "write a memory limit in Mi or Gi" }}
{{- mulf (trimSuffix $unit $text) $factor 0.5 | int64 }}
{{- end }}
