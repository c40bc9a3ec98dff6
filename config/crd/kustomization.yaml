apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - helmward.io_chartsources.yaml
  - helmward.io_helmreleaseapprovals.yaml
  - helmward.io_helmreleasepolicies.yaml
  - helmward.io_helmreleases.yaml
