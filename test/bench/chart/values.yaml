replicaCount: 1
image: {repository: registry.example.com/web, tag: ""}
ui: {message: ""}
port: 8080
resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 128Mi}
serviceAccount: {enabled: false}
ingress: {enabled: false, className: ""}
