{{- $watchRole := and (not .Values.reconciler.clusterAdmin) (dig "watchObjects" true .Values.reconciler) }}
{{- range $namespace := .Values.allowNamespaces | default (list "") }}
{{- $here := dict "root" $ "namespace" $namespace }}
{{- include "helmward.binding" (merge (dict "name" "helmward-webhook" "component" "webhook") $here) }}
{{- include "helmward.binding" (merge (dict "name" "helmward-reconciler" "component" "reconciler") $here) }}
{{- if $.Values.reconciler.clusterAdmin }}
{{- include "helmward.binding" (merge (dict "name" "helmward-reconciler-admin" "component" "reconciler" "role" "cluster-admin") $here) }}
{{- end }}
{{- if $watchRole }}
{{- include "helmward.binding" (merge (dict "name" "helmward-watch" "component" "reconciler") $here) }}
{{- end }}
{{- end }}
{{- if $watchRole }}
---
# One watch of a kind serves all releases, so it cannot have the rights of any one of them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-watch
rules:
  - {apiGroups: ["*"], resources: ["*"], verbs: [list, watch]}
{{- end }}
{{- if .Values.allowNamespaces }}
---
# What no namespaced role can grant.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-policies
rules:
  - {apiGroups: [helmward.io], resources: [helmreleasepolicies], verbs: [get, list, watch]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get]}
{{- range list "webhook" "reconciler" }}
{{- include "helmward.binding" (dict "root" $ "name" (print "helmward-policies-" .) "role" "helmward-policies" "component" .) }}
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helmward-lease
  namespace: {{ .Release.Namespace }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
{{- include "helmward.binding" (dict "root" . "name" "helmward-lease" "component" "reconciler" "kind" "Role" "namespace" .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helmward-certificate
  namespace: {{ .Release.Namespace }}
rules:
  {{- $secret := .Values.tls.secretName }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ quote $secret }}]
    verbs: [get, list, watch{{ if eq .Values.tls.mode "self-managed" }}, create, patch, update{{ end }}]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [helmward-webhook-token]
    verbs: [get, list, watch, create, patch, update]
  # Dry runs and lookup need the rights of whoever deploys.
  - {apiGroups: [""], resources: [serviceaccounts], resourceNames: [helmward-reconciler], verbs: [impersonate]}
  # The replicas reserve release names on Leases.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ range until 8 }}{{ if . }}, {{ end }}helmward-claims-{{ . }}{{ end }}]
    verbs: [get, update]
  {{- if eq .Values.tls.mode "cert-manager" }}
  - apiGroups: [cert-manager.io]
    resources: [issuers, certificates]
    resourceNames: [{{ quote $secret }}, "{{ $secret }}-ca", "{{ $secret }}-root"]
    verbs: [create, patch]
  {{- end }}
{{- include "helmward.binding" (dict "root" . "name" "helmward-certificate" "component" "webhook" "kind" "Role" "namespace" .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-ca-bundle
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [helmward, 0-helmward]
    verbs: [get, list, watch, update]
{{- include "helmward.binding" (dict "root" . "name" "helmward-ca-bundle" "component" "webhook") }}
{{- if dig "metrics" "secure" false .Values.AsMap }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-metrics-auth
rules:
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
{{- range list "webhook" "reconciler" }}
{{- include "helmward.binding" (dict "root" $ "name" (print "helmward-metrics-auth-" .) "role" "helmward-metrics-auth" "component" .) }}
{{- end }}
---
# Bind this to the service account of whatever scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-metrics-reader
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
{{- end }}
