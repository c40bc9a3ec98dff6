# Cases that a model wrote and labelled. See README.md for the fields.

- name: Ready is of the spec before
  want: Progressing
  alsoAs: [Issuer, ClusterIssuer]
  object:
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}

- name: a failure is of the spec before
  want: Progressing
  alsoAs: [Issuer, ClusterIssuer]
  object:
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Ready, status: 'False', observedGeneration: 1}]}

- name: Ready is of this spec
  want: Ready
  alsoAs: [Issuer, ClusterIssuer]
  object:
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}

- name: it is being renewed
  want: Ready
  object:
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Ready, status: 'True', observedGeneration: 2}, {type: Issuing, status: 'True', reason: Renewing, observedGeneration: 2}]}

- name: it has expired and its issuance has failed
  want: Down
  object:
    apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Ready, status: 'False', reason: Expired, observedGeneration: 2}, {type: Issuing, status: 'False', reason: Failed, observedGeneration: 2}]}

- name: a namespace has failed
  want: Down
  object:
    apiVersion: external-secrets.io/v1
    kind: ClusterExternalSecret
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Ready, status: 'False'}], failedNamespaces: [{namespace: shop}]}

- name: it has only the default of its CRD
  want: Down
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Accepted, status: 'Unknown', reason: Pending}, {type: Programmed, status: 'Unknown', reason: Pending}]}

- name: it serves on node ports with no address
  want: Ready
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Accepted, status: 'True', observedGeneration: 2}, {type: Programmed, status: 'False', reason: AddressNotAssigned, observedGeneration: 2}]}

- name: its proxy has no pods
  want: Down
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Accepted, status: 'True', observedGeneration: 2}, {type: Programmed, status: 'False', reason: NoResources, observedGeneration: 2}]}

- name: it serves with one listener that is not valid
  want: Ready
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Accepted, status: 'False', reason: ListenersNotValid, observedGeneration: 2}, {type: Programmed, status: 'True', observedGeneration: 2}]}

- name: an early controller writes Ready
  want: Ready
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Scheduled, status: 'True', observedGeneration: 2}, {type: Ready, status: 'True', observedGeneration: 2}]}

- name: a refusal is of the spec before
  want: Progressing
  alsoAs: [GatewayClass]
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Accepted, status: 'False', reason: Invalid, observedGeneration: 1}]}

- name: it has the default of an early CRD
  want: Ready
  object:
    apiVersion: gateway.networking.k8s.io/v1beta1
    kind: GatewayClass
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Accepted, status: 'False', reason: Waiting}]}

- name: all pods are ready
  want: Ready
  alsoAs: [Alertmanager, ThanosRuler]
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Available, status: 'True', observedGeneration: 2}, {type: Reconciled, status: 'True', observedGeneration: 2}]}

- name: some pods are ready
  want: Progressing
  alsoAs: [Alertmanager, ThanosRuler]
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Available, status: 'Degraded', reason: SomePodsNotReady, observedGeneration: 2}, {type: Reconciled, status: 'True', observedGeneration: 2}]}

- name: no pod is ready
  want: Down
  alsoAs: [Alertmanager, ThanosRuler]
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Available, status: 'False', reason: NoPodReady, observedGeneration: 2}, {type: Reconciled, status: 'True', observedGeneration: 2}]}

- name: the pods run but the spec cannot be applied
  want: Progressing
  alsoAs: [Alertmanager, ThanosRuler]
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Available, status: 'True', observedGeneration: 2}, {type: Reconciled, status: 'False', reason: ReconciliationFailed, observedGeneration: 2}]}

- name: it is available by the spec before
  want: Progressing
  alsoAs: [Alertmanager, ThanosRuler]
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Available, status: 'True', observedGeneration: 1}, {type: Reconciled, status: 'True', observedGeneration: 1}]}

- name: it is paused
  want: Ready
  alsoAs: [Alertmanager, ThanosRuler]
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 2}
    spec: {paused: true}
    status: {conditions: [{type: Available, status: 'False', reason: NoPodReady, observedGeneration: 1}]}

- name: it is paused from the start
  want: Ready
  alsoAs: [Alertmanager, ThanosRuler]
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 2}
    spec: {paused: true}

- name: its status has only counts
  want: Ready
  alsoAs: [Alertmanager, ThanosRuler]
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 2}
    spec: {}
    status: {replicas: 1, availableReplicas: 1}

- name: its pods are starting
  want: Progressing
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: '2', phase: Progressing}

- name: it is healthy by the spec before
  want: Progressing
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: '1', phase: Healthy}

- name: it was aborted under the spec before
  want: Progressing
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: '1', phase: Degraded}

- name: it was aborted
  want: Failed
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: '2', phase: Degraded, abort: true}

- name: a step runs an analysis
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: '2', phase: Progressing, canary: {currentStepAnalysisRunStatus: {name: web-1, status: Running}}}

- name: a step runs an experiment
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: '2', phase: Progressing, canary: {currentExperiment: web-1}}

- name: an analysis runs before the promotion
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: '2', phase: Progressing, blueGreen: {prePromotionAnalysisRunStatus: {name: web-1, status: Running}}}

- name: an analysis runs after the promotion
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: '2', phase: Progressing, blueGreen: {postPromotionAnalysisRunStatus: {name: web-1, status: Running}}}

- name: its analysis is over and its pods are not ready
  want: Progressing
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: '2', phase: Progressing, blueGreen: {prePromotionAnalysisRunStatus: {name: web-1, status: Successful}}}

- name: its primary is being made
  want: Progressing
  object:
    apiVersion: flagger.app/v1beta1
    kind: Canary
    metadata: {generation: 2}
    spec: {}
    status: {phase: Initializing}

- name: it awaits promotion
  want: Ready
  object:
    apiVersion: flagger.app/v1beta1
    kind: Canary
    metadata: {generation: 2}
    spec: {}
    status: {phase: WaitingPromotion}

- name: it awaits leave to start
  want: Ready
  object:
    apiVersion: flagger.app/v1beta1
    kind: Canary
    metadata: {generation: 2}
    spec: {}
    status: {phase: Waiting}

- name: it is suspended from the start
  want: Ready
  object:
    apiVersion: flagger.app/v1beta1
    kind: Canary
    metadata: {generation: 2}
    spec: {suspend: true}

- name: it is new
  want: Unobserved
  alsoAs: [ScaledJob]
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {generation: 2}
    spec: {}

- name: it has not been checked yet
  want: Progressing
  alsoAs: [ScaledJob]
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Ready, status: 'Unknown'}, {type: Active, status: 'Unknown'}]}

- name: it was paused before it was checked
  want: Ready
  alsoAs: [ScaledJob]
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {generation: 2, annotations: {autoscaling.keda.sh/paused: 'true'}}
    spec: {}
    status: {conditions: [{type: Ready, status: 'Unknown'}, {type: Paused, status: 'True'}]}

- name: one of its triggers fails
  want: Ready
  alsoAs: [ScaledJob]
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Ready, status: 'Unknown', reason: PartialTriggerError}]}

- name: it has no metrics
  want: Ready
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Ready, status: 'False', reason: TriggerError}]}

- name: it is held at zero and its source is gone
  want: Ready
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {generation: 2, annotations: {autoscaling.keda.sh/paused-replicas: '0'}}
    spec: {}
    status: {conditions: [{type: Ready, status: 'False', reason: ScaledObjectCheckFailed}]}

- name: it is new
  want: Unobserved
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 2}
    spec: {}

- name: a supervised update awaits its user
  want: Ready
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 2}
    spec: {}
    status: {phase: Waiting for user action, currentPrimary: db-1, readyInstances: 3, conditions: [{type: Ready, status: 'False', reason: ClusterIsNotReady}]}

- name: its upgrade is delayed
  want: Ready
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 2}
    spec: {}
    status: {phase: Cluster upgrade delayed, currentPrimary: db-1, readyInstances: 3, conditions: [{type: Ready, status: 'False', reason: ClusterIsNotReady}]}

- name: it switches over
  want: Progressing
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 2}
    spec: {}
    status: {phase: Switchover in progress, currentPrimary: db-1, readyInstances: 2, conditions: [{type: Ready, status: 'False', reason: ClusterIsNotReady}]}

- name: no instance is ready
  want: Down
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 2}
    spec: {}
    status: {phase: Waiting for the instances to become active, currentPrimary: db-1, conditions: [{type: Ready, status: 'False', reason: ClusterIsNotReady}]}

- name: it hibernates
  want: Ready
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 2, annotations: {cnpg.io/hibernation: 'on'}}
    spec: {}
    status: {phase: Waiting for the instances to become active, currentPrimary: db-1, conditions: [{type: Ready, status: 'False', reason: ClusterIsNotReady}]}

- name: an instance is fenced
  want: Ready
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 2, annotations: {cnpg.io/fencedInstances: '["db-2"]'}}
    spec: {}
    status: {phase: Waiting for the instances to become active, currentPrimary: db-1, readyInstances: 2, conditions: [{type: Ready, status: 'False', reason: ClusterIsNotReady}]}

- name: its fence is lifted
  want: Progressing
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 2, annotations: {cnpg.io/fencedInstances: '[]'}}
    spec: {}
    status: {phase: Waiting for the instances to become active, currentPrimary: db-1, readyInstances: 2, conditions: [{type: Ready, status: 'False', reason: ClusterIsNotReady}]}

- name: it is not reconciled
  want: Ready
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 2, annotations: {cnpg.io/reconciliationLoop: 'disabled'}}
    spec: {}
    status: {phase: Waiting for the instances to become active, currentPrimary: db-1, readyInstances: 2, conditions: [{type: Ready, status: 'False', reason: ClusterIsNotReady}]}

- name: a periodic pass has failed
  want: Ready
  object:
    apiVersion: acid.zalan.do/v1
    kind: postgresql
    metadata: {generation: 2}
    spec: {numberOfInstances: 2}
    status: {PostgresClusterStatus: SyncFailed}

- name: it could not be created
  want: Failed
  object:
    apiVersion: acid.zalan.do/v1
    kind: postgresql
    metadata: {generation: 2}
    spec: {numberOfInstances: 2}
    status: {PostgresClusterStatus: CreateFailed}

- name: it is scaled to zero
  want: Ready
  object:
    apiVersion: acid.zalan.do/v1
    kind: postgresql
    metadata: {generation: 2}
    spec: {numberOfInstances: 0}
    status: {PostgresClusterStatus: UpdateFailed}

- name: it is ready with a warning
  want: Ready
  alsoAs: [KafkaBridge, KafkaConnect, KafkaConnector, KafkaMirrorMaker2, KafkaTopic, KafkaUser]
  object:
    apiVersion: kafka.strimzi.io/v1beta2
    kind: Kafka
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: 2, conditions: [{type: Warning, status: 'True', reason: DeprecatedFields}, {type: Ready, status: 'True'}]}

- name: it is not ready
  want: Down
  alsoAs: [KafkaBridge, KafkaConnect, KafkaConnector, KafkaMirrorMaker2, KafkaTopic, KafkaUser]
  object:
    apiVersion: kafka.strimzi.io/v1beta2
    kind: Kafka
    metadata: {generation: 2}
    spec: {}
    status: {observedGeneration: 2, conditions: [{type: NotReady, status: 'True', reason: TimeoutException}]}

- name: it is paused
  want: Ready
  alsoAs: [KafkaBridge, KafkaConnect, KafkaConnector, KafkaMirrorMaker2, KafkaTopic, KafkaUser]
  object:
    apiVersion: kafka.strimzi.io/v1beta2
    kind: Kafka
    metadata: {generation: 2, annotations: {strimzi.io/pause-reconciliation: 'true'}}
    spec: {}
    status: {observedGeneration: 2, conditions: [{type: ReconciliationPaused, status: 'True'}]}

- name: it is being created
  want: Progressing
  object:
    apiVersion: kafka.strimzi.io/v1beta2
    kind: Kafka
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: NotReady, status: 'True', reason: Creating}]}

- name: it is not managed
  want: Ready
  object:
    apiVersion: kafka.strimzi.io/v1beta2
    kind: KafkaTopic
    metadata: {generation: 2, annotations: {strimzi.io/managed: 'false'}}
    spec: {}
    status: {observedGeneration: 2, conditions: [{type: Unmanaged, status: 'True'}]}

- name: it is starting
  want: Progressing
  object:
    apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    metadata: {generation: 2}
    spec: {}
    status: {phase: ApplyingChanges, health: unknown}

- name: it is not managed
  want: Ready
  object:
    apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    metadata: {generation: 2, annotations: {eck.k8s.elastic.co/managed: 'false'}}
    spec: {}
    status: {phase: ApplyingChanges, health: unknown}

- name: it is green
  want: Ready
  object:
    apiVersion: kibana.k8s.elastic.co/v1
    kind: Kibana
    metadata: {generation: 2}
    spec: {count: 1}
    status: {health: green, availableNodes: 1}

- name: it is red
  want: Down
  object:
    apiVersion: kibana.k8s.elastic.co/v1
    kind: Kibana
    metadata: {generation: 2}
    spec: {count: 1}
    status: {health: red}

- name: it is scaled to zero
  want: Ready
  object:
    apiVersion: kibana.k8s.elastic.co/v1
    kind: Kibana
    metadata: {generation: 2}
    spec: {count: 0}
    status: {health: red}

- name: it is not managed
  want: Ready
  object:
    apiVersion: kibana.k8s.elastic.co/v1
    kind: Kibana
    metadata: {generation: 2, annotations: {eck.k8s.elastic.co/managed: 'false'}}
    spec: {count: 1}
    status: {health: red}

- name: no node is meant to run it
  want: Ready
  object:
    apiVersion: beat.k8s.elastic.co/v1beta1
    kind: Beat
    metadata: {generation: 2}
    spec: {}
    status: {health: red}

- name: it is not managed
  want: Ready
  object:
    apiVersion: beat.k8s.elastic.co/v1beta1
    kind: Beat
    metadata: {generation: 2, annotations: {eck.k8s.elastic.co/managed: 'false'}}
    spec: {}
    status: {health: yellow, expectedNodes: 2}

- name: it is scaled to zero
  want: Ready
  object:
    apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    metadata: {generation: 2}
    spec: {replicas: 0}
    status: {conditions: [{type: AllReplicasReady, status: 'False'}, {type: ClusterAvailable, status: 'False'}]}

- name: it is paused
  want: Ready
  object:
    apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    metadata: {generation: 2, labels: {rabbitmq.com/pauseReconciliation: 'true'}}
    spec: {replicas: 3}
    status: {conditions: [{type: AllReplicasReady, status: 'False'}, {type: ClusterAvailable, status: 'False'}]}

- name: it serves but the spec cannot be applied
  want: Progressing
  object:
    apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    metadata: {generation: 2}
    spec: {replicas: 3}
    status: {conditions: [{type: AllReplicasReady, status: 'True'}, {type: ClusterAvailable, status: 'True'}, {type: ReconcileSuccess, status: 'False'}]}

- name: it is installed and healthy
  want: Ready
  alsoAs: [Configuration, Function]
  object:
    apiVersion: pkg.crossplane.io/v1
    kind: Provider
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Installed, status: 'True', observedGeneration: 2}, {type: Healthy, status: 'True', observedGeneration: 2}]}

- name: it is healthy by the spec before
  want: Progressing
  alsoAs: [Configuration, Function]
  object:
    apiVersion: pkg.crossplane.io/v1
    kind: Provider
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Installed, status: 'True', observedGeneration: 1}, {type: Healthy, status: 'True', observedGeneration: 1}]}

- name: it is unhealthy
  want: Down
  alsoAs: [Configuration, Function]
  object:
    apiVersion: pkg.crossplane.io/v1
    kind: Provider
    metadata: {generation: 2}
    spec: {}
    status: {conditions: [{type: Installed, status: 'True', observedGeneration: 2}, {type: Healthy, status: 'False', reason: UnhealthyPackageRevision, observedGeneration: 2}]}

- name: it awaits activation by hand
  want: Ready
  alsoAs: [Configuration, Function]
  object:
    apiVersion: pkg.crossplane.io/v1
    kind: Provider
    metadata: {generation: 2}
    spec: {revisionActivationPolicy: Manual}
    status: {conditions: [{type: Installed, status: 'False', reason: InactivePackageRevision, observedGeneration: 2}, {type: Healthy, status: 'Unknown', observedGeneration: 2}]}

- name: it is paused
  want: Ready
  alsoAs: [Configuration, Function]
  object:
    apiVersion: pkg.crossplane.io/v1
    kind: Provider
    metadata: {generation: 2, annotations: {crossplane.io/paused: 'true'}}
    spec: {}
    status: {conditions: [{type: Synced, status: 'False', reason: ReconcilePaused, observedGeneration: 2}]}

- name: it is cut and is being uploaded
  want: Ready
  object:
    apiVersion: snapshot.storage.k8s.io/v1
    kind: VolumeSnapshot
    metadata: {generation: 2}
    spec: {}
    status: {readyToUse: false, creationTime: '2026-01-01T00:00:00Z'}

- name: its upload has failed
  want: Down
  object:
    apiVersion: snapshot.storage.k8s.io/v1
    kind: VolumeSnapshot
    metadata: {generation: 2}
    spec: {}
    status: {readyToUse: false, creationTime: '2026-01-01T00:00:00Z', error: {message: quota exceeded}}

- name: it is new
  want: Unobserved
  object:
    apiVersion: velero.io/v1
    kind: BackupStorageLocation
    metadata: {generation: 2}
    spec: {}

- name: it is available
  want: Ready
  object:
    apiVersion: velero.io/v1
    kind: BackupStorageLocation
    metadata: {generation: 2}
    spec: {}
    status: {phase: Available}

- name: it is unavailable
  want: Failed
  object:
    apiVersion: velero.io/v1
    kind: BackupStorageLocation
    metadata: {generation: 2}
    spec: {}
    status: {phase: Unavailable}

- name: it is no longer validated
  want: Ready
  object:
    apiVersion: velero.io/v1
    kind: BackupStorageLocation
    metadata: {generation: 2}
    spec: {validationFrequency: 0s}
    status: {phase: Unavailable}
