# yaml-language-server: $schema=../../schemas/helmrelease_v1.json
# A pinned chart that is tested after each upgrade, rolled back if that fails, and restored if someone edits its objects.
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  name: production
spec:
  releaseName: shop
  chart:
    repository: https://charts.example.com
    name: shop
    version: 1.0.0
  timeout: 10m
  test: {enable: true}
  rollback:
    enable: true
    observeFor: 10m # It is also rolled back if it turns unhealthy this soon.
  driftDetection:
    mode: correct
    ignore:
      - target: {kind: Deployment}
        paths: [/spec/replicas]
  gates:
    approval: Destructive # A change that would delete a volume waits for `helmward approve`.
