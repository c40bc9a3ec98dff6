package main

import (
	"fmt"

	"github.com/helmward/helmward/test/testchart"
)

// inputs are what a revision is made from. Each number only ever grows, and shows in the objects.
type inputs struct {
	// build counts the publications of the chart, edit the edits of spec.values, and setting those of a ConfigMap.
	build, edit, setting int
	// broken values render a Deployment that the API server refuses, after the other objects are applied.
	broken bool
}

func (in inputs) String() string {
	text := fmt.Sprintf("build %d, edit %d, setting %d", in.build, in.edit, in.setting)
	if in.broken {
		text += ", broken"
	}
	return text
}

func (in inputs) behind(other inputs) bool {
	return in.build < other.build || in.edit < other.edit || in.setting < other.setting
}

// Any change of the inputs drops an object or a field, so that what is left behind shows.
const objects = `
apiVersion: v1
kind: ConfigMap
metadata: {name: main}
data:
  build-{{ .Chart.AppVersion }}: here
  edit-{{ .Values.edit }}: here
  setting-{{ .Values.setting }}: here
  random: {{ randAlpha 8 | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: build-{{ .Chart.AppVersion }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: edit-{{ .Values.edit }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: main}
spec:
  replicas: {{ if .Values.broken }}-1{{ else }}1{{ end }}
  selector: {matchLabels: {app: main}}
  template:
    metadata: {labels: {app: main}}
    spec:
      containers:
        - name: main
          image: example.invalid/main:{{ .Chart.AppVersion }}
          env: [{name: EDIT_{{ .Values.edit }}, value: here}]
`

// Every hook asks to be deleted once it has succeeded, so none may be left.
const hooks = `
{{- range list "pre-install" "pre-upgrade" "pre-rollback" "pre-delete" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}
  annotations: {helm.sh/hook: {{ . }}, helm.sh/hook-delete-policy: hook-succeeded}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: post
  annotations:
    helm.sh/hook: post-install,post-upgrade,post-rollback,post-delete
    helm.sh/hook-delete-policy: hook-succeeded
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: post, image: example.invalid/post}]
`

const (
	preDeleteHook = "configmaps/pre-delete"
	postHook      = "jobs/post"
)

func archive(name string, patch, build int) []byte {
	return testchart.Chart{
		"Chart.yaml":             fmt.Sprintf("apiVersion: v2\nname: %s\nversion: 1.0.%d\nappVersion: \"%d\"\n", name, patch, build),
		"templates/objects.yaml": objects,
		"templates/hooks.yaml":   hooks,
	}.Archive()
}
