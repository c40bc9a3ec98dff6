image:
  # A released chart names its image here, and `make install` sets these.
  repository: helmward
  # Empty is the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Install and update the CRDs. They are never removed.
crds: true

# Serve only these namespaces, which must exist, with namespaced roles. Empty is the whole cluster.
allowNamespaces: []

logFormat: json
# Flags and environment variables for both processes, such as limits and proxies.
extraArgs: []
extraEnv: []
# The most that each pod's cache of charts holds, in MiB.
cacheSizeMiB: 1024

# Let a ChartSource that names no service account log in to its cloud as Helmward. Whoever may write a ChartSource can
# then pull all that Helmward may.
allowOwnIdentity: false
# For the service accounts and the pods of both processes, which is how a cloud gives them an identity.
serviceAccountAnnotations: {}
podLabels: {}

tls:
  # self-managed, cert-manager, or secret for one that you bring.
  mode: self-managed
  secretName: helmward-webhook-tls
  # Not for a Secret that you bring.
  lifetime: 2160h
  # With cert-manager: Issuer/NAME or ClusterIssuer/NAME. Empty makes a CA for the webhook alone.
  issuer: ""

webhook:
  replicas: 2
  # refuse or warn, for a release whose source has never answered.
  onUnreachable: refuse
  # A ConfigMap with the key ca.crt. If set, the webhook serves only callers whose client certificate that CA has issued,
  # and the API server must be set up to show one. Otherwise the API server is known by a token, which needs no setting.
  clientCAConfigMap: ""
  extraArgs: []
  # The requests cover the peaks in docs/performance.md.
  # Half of the memory limit is GOMEMLIMIT. The other half covers three charts that render at their cap.
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 3Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

reconciler:
  # One leads, and the others stand by.
  replicas: 2
  workers: 4
  # Let Helm do anything for a release that impersonates nobody. With allowNamespaces, anything in those.
  clusterAdmin: true
  # Watch the objects of releases for health and drift. Without clusterAdmin, this lets the reconciler list and watch any kind.
  watchObjects: true
  # Impersonated, in its own namespace, for a release that names no service account.
  defaultServiceAccount: ""
  # One Deployment for each, such as {name: a, selector: "shard=a"}. Each release must match exactly one.
  shards: []
  # Also post each event to Flux's notification-controller, such as http://notification-controller.flux-system.svc/.
  eventsAddr: ""
  extraArgs: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 3Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

receiver:
  # Take pushes from Git hosts and registries, at the Service helmward-receiver. It speaks plain HTTP, so put an Ingress or
  # a Gateway with TLS before it.
  enabled: false
  serviceType: ClusterIP
  serviceAnnotations: {}

rbac:
  # Add the right to read HelmReleases and ChartSources to Kubernetes' view, edit and admin roles.
  aggregateView: true
  # Add the right to write them to edit and admin. That grants all that the reconciler may do for them.
  aggregateEdit: false

networkPolicy:
  # Close every port of the pods but those of the webhook, the metrics, the probes, the receiver and --listen.
  enabled: true
  # Peers, as in a NetworkPolicy, that may reach the webhook, the metrics and the receiver. Empty is everyone. Where the API
  # server's calls come from depends on the cluster: its own addresses, its node's, or the pods of a tunnel.
  webhookFrom: []
  metricsFrom: []
  receiverFrom: []
  # Further ingress rules for the pods of both processes.
  extraIngress: []
  # Egress rules. With any, all else is closed, so they must cover DNS, the API server, every source and
  # token service, and reconciler.eventsAddr.
  egress: []

metrics:
  # Serve them over TLS, and only to a service account with the ClusterRole helmward-metrics-reader.
  secure: false

monitoring:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  alerts: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For the three of them, to be selected by.
  labels: {}
