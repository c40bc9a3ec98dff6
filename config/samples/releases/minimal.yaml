# yaml-language-server: $schema=../../schemas/helmrelease_v1.json
# The newest 1.x of a chart, which is upgraded whenever the repository has a newer one.
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  name: minimal
spec:
  chart:
    repository: https://charts.example.com
    name: shop
    version: "1.x"
