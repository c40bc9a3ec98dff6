# Staging follows a range. Production takes each chart once staging has been Healthy with it for an hour.
apiVersion: helmward.io/v1
kind: HelmRelease
metadata: {name: web, namespace: staging}
spec:
  chart: {repository: "https://charts.example.com", name: app, version: "1.x"}
  rollback: {enable: true, observeFor: 1h}
---
apiVersion: helmward.io/v1
kind: HelmRelease
metadata: {name: web, namespace: production}
spec:
  chart: {repository: "https://charts.example.com", name: app, version: "1.x"}
  gates:
    promoteFrom: {name: web, namespace: staging, soak: 1h}
