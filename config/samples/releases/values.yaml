# Values from a ConfigMap, from a Secret and from the release itself. The ConfigMap and the Secret come first in the file,
# because admission looks for them.
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-settings
data:
  values.yaml: |
    message: hello
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-database
stringData:
  password: change-me
---
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  name: values
spec:
  chart:
    repository: https://charts.example.com
    name: shop
    version: "1.x"
  valuesFrom:
    - configMapKeyRef: {name: shop-settings}
    - secretKeyRef: {name: shop-database, key: password}
      targetPath: database.password
  values:
    replicas: 2
