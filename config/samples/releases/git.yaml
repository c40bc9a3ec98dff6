# yaml-language-server: $schema=../../schemas/helmrelease_v1.json
# A chart in a folder of a Git repository, with a values file from the same commit.
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  name: git
spec:
  chart:
    git: https://git.example.com/team/shop.git
    ref: main
    path: charts/shop
  valuesFrom:
    - chartFileRef: {path: values-production.yaml, optional: true}
