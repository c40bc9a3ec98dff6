# List this folder under components, and Kustomize updates the names in Helmward's resources when it adds a hash, a prefix
# or a suffix to a ConfigMap, a Secret, a ChartSource or a HelmRelease.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations: [references.yaml]
