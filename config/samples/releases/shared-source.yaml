# Two releases that share a source. The second is installed once the first is Ready, and has a label added to its objects.
apiVersion: helmward.io/v1
kind: ChartSource
metadata:
  name: charts
spec:
  url: https://charts.example.com
  interval: 10m
---
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  name: backend
spec:
  chart: {sourceRef: {name: charts}, name: shop, version: "1.x"}
---
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  name: frontend
spec:
  chart: {sourceRef: {name: charts}, name: shop, version: "1.x"}
  dependsOn: [{name: backend}]
  commonMetadata:
    labels: {tier: front}
