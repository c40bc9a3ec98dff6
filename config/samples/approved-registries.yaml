# Charts, their dependencies and values files come only from these places.
apiVersion: helmward.io/v1
kind: HelmReleasePolicy
metadata:
  name: approved-registries
spec:
  allowedSources:
    - https://charts.example.com/*
    - oci://registry.example.com/platform/*
