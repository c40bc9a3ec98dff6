package main

import (
	"fmt"

	"github.com/helmward/helmward/test/testchart"
)

// inputs are what a revision is made from. Each number only ever grows, and shows in the objects.
type inputs struct {
	// build counts the publications of the chart, edit the edits of spec.values, and setting those of a ConfigMap.
	build, edit, setting int
	broken               defect
}

// defect is what is wrong with some values.
type defect string

const (
	sound defect = ""
	// badObject renders a Deployment that the API server refuses, after the other objects are applied.
	badObject defect = "object"
	// badHook renders a post hook that fails.
	badHook defect = "hook"
)

// values is the content of spec.values.
type values struct {
	Edit   int    `json:"edit"`
	Broken defect `json:"broken"`
	// After is the edit of the release's dependency that was applied just before.
	After int `json:"after"`
	// Expires has the post hook deleted as soon as it ends.
	Expires bool `json:"expires"`
}

func (in inputs) String() string {
	text := fmt.Sprintf("build %d, edit %d, setting %d", in.build, in.edit, in.setting)
	if in.broken != sound {
		text += ", with a bad " + string(in.broken)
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
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Namespace }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: main}
spec:
  replicas: {{ if eq .Values.broken "object" }}-1{{ else }}1{{ end }}
  selector: {matchLabels: {app: main}}
  template:
    metadata: {labels: {app: main}}
    spec:
      containers:
        - name: main
          image: example.invalid/main:{{ .Chart.AppVersion }}
          env: [{name: EDIT_{{ .Values.edit }}, value: here}]
`

// Every hook asks to be deleted once it has succeeded, or expires, so none may be left.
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
  {{- if .Values.expires }}
  ttlSecondsAfterFinished: 0
  {{- end }}
  template: {{ include "pod" . }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: test
  annotations: {helm.sh/hook: test}
spec:
  ttlSecondsAfterFinished: 0
  template: {{ include "pod" . }}
{{- if eq .Values.broken "hook" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: failing
  annotations: {helm.sh/hook: "post-install,post-upgrade"}
spec:
  ttlSecondsAfterFinished: 0
  template: {{ include "pod" . }}
{{- end }}
{{- define "pod" }}{spec: {restartPolicy: Never, containers: [{name: job, image: example.invalid/job}]}}{{ end }}
`

// The judge knows these objects by their resource and name.
const (
	mainConfigMap = "configmaps/main"
	preDeleteHook = "configmaps/pre-delete"
	postHook      = "jobs/post"
	testHook      = "jobs/test"
	failingHook   = "jobs/failing"
)

func chartOf(name string, patch, build int) testchart.Chart {
	return testchart.Chart{
		"Chart.yaml":             fmt.Sprintf("apiVersion: v2\nname: %s\nversion: 1.0.%d\nappVersion: \"%d\"\n", name, patch, build),
		"templates/objects.yaml": objects,
		"templates/hooks.yaml":   hooks,
	}
}
