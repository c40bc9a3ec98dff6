apiVersion: v1
kind: Namespace
metadata:
  name: helmward-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
