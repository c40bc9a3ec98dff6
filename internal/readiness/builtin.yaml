# Rules for common kinds that the usual conditions misjudge. Each has the form of an entry of spec.healthCheckExprs.
#
# No rule may hold up a setup that works. So what is paused on purpose is current, and so is what serves while it does
# something that may take hours. Trouble that often passes is inProgress, and failed is kept for what will not pass.
# A rule that is true of nothing leaves an object without a status unobserved, and any other down.

# An APIService has Available in place of Ready.
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  current: status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True')

# cert-manager's kinds have no status at first, and they note the generation on each condition.
# A Certificate that is being renewed is still Ready.
- apiVersion: cert-manager.io/v1
  kind: Certificate
  inProgress: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' &&
      has(c.observedGeneration) && c.observedGeneration < metadata.?generation.orValue(0)) ||
    status.?conditions.orValue([]).exists(c, c.type == 'Issuing' && c.status == 'True') &&
      !status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  current: &ready status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
- apiVersion: cert-manager.io/v1
  kind: Issuer
  inProgress: &readyIsStale >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' &&
      has(c.observedGeneration) && c.observedGeneration < metadata.?generation.orValue(0))
  current: *ready
- {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, inProgress: *readyIsStale, current: *ready}

# These have no status until their first sync.
- {apiVersion: external-secrets.io/v1, kind: ExternalSecret, inProgress: *readyIsStale, current: *ready}
- {apiVersion: external-secrets.io/v1alpha1, kind: PushSecret, inProgress: *readyIsStale, current: *ready}
# Older versions leave conditions of several types true at once. The list of failures means the same in all of them.
- apiVersion: external-secrets.io/v1
  kind: ClusterExternalSecret
  current: size(status.?conditions.orValue([])) > 0 && size(status.?failedNamespaces.orValue([])) == 0

# A GatewayClass that no controller has taken up does no harm. A Gateway of that class is waited for by itself.
- apiVersion: gateway.networking.k8s.io/v1
  kind: GatewayClass
  inProgress: &gatewayIsStale >-
    status.?conditions.orValue([]).exists(c, c.type in ['Accepted', 'Programmed'] &&
      has(c.observedGeneration) && c.observedGeneration < metadata.?generation.orValue(0))
  failed: &gatewayIsRefused >-
    status.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'False' &&
      !(c.?reason.orValue('') in ['Pending', 'Waiting', 'NotReconciled', 'ListenersNotValid']))
  current: 'true'
# Behind node ports or on the host's network, a Gateway may serve without ever having an address.
# Ready is what early versions of the API had in place of Programmed.
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  inProgress: *gatewayIsStale
  failed: *gatewayIsRefused
  current: >-
    status.?conditions.orValue([]).exists(c, c.type in ['Programmed', 'Ready'] &&
      (c.status == 'True' || c.?reason.orValue('') == 'AddressNotAssigned'))

# Available is Degraded while some of the pods are ready, and False while none is.
- apiVersion: monitoring.coreos.com/v1
  kind: Prometheus
  inProgress: &monitorInProgress >-
    !spec.?paused.orValue(false) && status.?conditions.orValue([]).exists(c,
      c.type in ['Available', 'Reconciled'] && has(c.observedGeneration) && c.observedGeneration < metadata.?generation.orValue(0) ||
      c.type == 'Available' && c.status in ['Degraded', 'Unknown'] ||
      c.type == 'Reconciled' && c.status == 'False')
  current: &monitorCurrent >-
    spec.?paused.orValue(false) ||
    status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True') ||
    !has(status.conditions) && status.?availableReplicas.orValue(0) > 0
- {apiVersion: monitoring.coreos.com/v1, kind: Alertmanager, inProgress: *monitorInProgress, current: *monitorCurrent}
- {apiVersion: monitoring.coreos.com/v1, kind: ThanosRuler, inProgress: *monitorInProgress, current: *monitorCurrent}

# A Rollout's observedGeneration is a string, and before version 0.10 it was a hash. Before 1.0 there was no phase, so
# the pods are counted. An analysis or an experiment lasts as long as its author wants, and counts as a pause does.
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  inProgress: >-
    string(status.?observedGeneration.orValue('')).matches('^[0-9]{1,18}$') &&
      int(status.observedGeneration) < metadata.?generation.orValue(0) ||
    has(status.workloadObservedGeneration) && status.workloadObservedGeneration !=
      metadata.?annotations[?'rollout.argoproj.io/workload-generation'].orValue(status.workloadObservedGeneration) ||
    status.?phase.orValue('') == 'Progressing' && !status.?canary.?currentExperiment.hasValue() &&
      ![status.?canary.?currentStepAnalysisRunStatus.?status.orValue(''),
        status.?blueGreen.?prePromotionAnalysisRunStatus.?status.orValue(''),
        status.?blueGreen.?postPromotionAnalysisRunStatus.?status.orValue('')].exists(run, run == 'Running') ||
    !has(status.phase) && has(status.currentPodHash) &&
      !spec.?paused.orValue(false) && size(status.?pauseConditions.orValue([])) == 0 &&
      !status.?conditions.orValue([]).exists(c, c.type == 'InvalidSpec' || c.type == 'Progressing' && c.status == 'False') &&
      (status.?updatedReplicas.orValue(0) < spec.?replicas.orValue(1) ||
        status.?availableReplicas.orValue(0) < spec.?replicas.orValue(1))
  failed: >-
    has(status.phase) ? status.phase == 'Degraded' :
      status.?conditions.orValue([]).exists(c, c.type == 'InvalidSpec' || c.type == 'Progressing' && c.status == 'False')
  current: has(status.phase) || has(status.currentPodHash)

# Once a Canary is initialized, its primary serves in every phase. That includes Failed, which stays even after the
# workload has been rolled back, so that the wait of a rollback would never end.
- apiVersion: flagger.app/v1beta1
  kind: Canary
  inProgress: "!spec.?suspend.orValue(false) && status.?phase.orValue('') == 'Initializing'"
  current: spec.?suspend.orValue(false) || status.?phase.orValue('') != ''

# A ScaledObject whose triggers give no metrics is like an autoscaler without any: its workload runs on.
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  inProgress: &scalerInProgress >-
    metadata.?annotations[?'autoscaling.keda.sh/paused'].orValue('') != 'true' &&
    !metadata.?annotations[?'autoscaling.keda.sh/paused-replicas'].hasValue() &&
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'Unknown' && c.?reason.orValue('') != 'PartialTriggerError')
  current: >-
    metadata.?annotations[?'autoscaling.keda.sh/paused'].orValue('') == 'true' ||
    metadata.?annotations[?'autoscaling.keda.sh/paused-replicas'].hasValue() ||
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' &&
      (c.status == 'True' || c.?reason.orValue('') in ['PartialTriggerError', 'TriggerError']))
# A ScaledJob needs one trigger that works, or it starts nothing.
- apiVersion: keda.sh/v1alpha1
  kind: ScaledJob
  inProgress: *scalerInProgress
  current: >-
    metadata.?annotations[?'autoscaling.keda.sh/paused'].orValue('') == 'true' ||
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && (c.status == 'True' || c.?reason.orValue('') == 'PartialTriggerError'))

# Ready is false in each phase but the healthy one, even in a switchover or while a supervised update awaits its user.
- apiVersion: postgresql.cnpg.io/v1
  kind: Cluster
  inProgress: >-
    metadata.?annotations[?'cnpg.io/hibernation'].orValue('') != 'on' &&
    metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') != 'disabled' &&
    metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('[]') == '[]' &&
    !(status.?phase.orValue('') in ['', 'Cluster in healthy state', 'Waiting for user action', 'Cluster upgrade delayed']) &&
    (status.?readyInstances.orValue(0) > 0 || !has(status.currentPrimary))
  current: >-
    metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on' ||
    metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled' ||
    metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('[]') != '[]' ||
    status.?phase.orValue('') in ['Cluster in healthy state', 'Waiting for user action', 'Cluster upgrade delayed']

# SyncFailed tells that one periodic pass went wrong, which also happens to a database that serves.
- apiVersion: acid.zalan.do/v1
  kind: postgresql
  inProgress: spec.?numberOfInstances.orValue(1) != 0 && status.?PostgresClusterStatus.orValue('') in ['Creating', 'Updating']
  failed: spec.?numberOfInstances.orValue(1) != 0 && status.?PostgresClusterStatus.orValue('') in ['CreateFailed', 'UpdateFailed', 'Invalid']
  current: spec.?numberOfInstances.orValue(1) == 0 || status.?PostgresClusterStatus.orValue('') in ['Running', 'SyncFailed']

# Strimzi tells of trouble with a condition NotReady that is true. Its other kinds, such as KafkaNodePool, are never Ready.
- apiVersion: kafka.strimzi.io/v1
  kind: Kafka
  inProgress: &strimziInProgress >-
    metadata.?annotations[?'strimzi.io/pause-reconciliation'].orValue('') != 'true' &&
    status.?conditions.orValue([]).exists(c, c.type == 'NotReady' && c.?reason.orValue('') == 'Creating')
  current: &strimziCurrent >-
    metadata.?annotations[?'strimzi.io/pause-reconciliation'].orValue('') == 'true' ||
    metadata.?annotations[?'strimzi.io/managed'].orValue('') == 'false' ||
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
- {apiVersion: kafka.strimzi.io/v1, kind: KafkaBridge, inProgress: *strimziInProgress, current: *strimziCurrent}
- {apiVersion: kafka.strimzi.io/v1, kind: KafkaConnect, inProgress: *strimziInProgress, current: *strimziCurrent}
- {apiVersion: kafka.strimzi.io/v1, kind: KafkaConnector, inProgress: *strimziInProgress, current: *strimziCurrent}
- {apiVersion: kafka.strimzi.io/v1, kind: KafkaMirrorMaker2, inProgress: *strimziInProgress, current: *strimziCurrent}
- {apiVersion: kafka.strimzi.io/v1, kind: KafkaTopic, inProgress: *strimziInProgress, current: *strimziCurrent}
- {apiVersion: kafka.strimzi.io/v1, kind: KafkaUser, inProgress: *strimziInProgress, current: *strimziCurrent}

# A cluster of one node is yellow for good, and a large one takes hours to restart or to move its data while it serves.
- apiVersion: elasticsearch.k8s.elastic.co/v1
  kind: Elasticsearch
  inProgress: >-
    metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') != 'false' &&
    status.?phase.orValue('') in ['ApplyingChanges', 'MigratingData'] && !(status.?health.orValue('') in ['green', 'yellow'])
  failed: metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') != 'false' && status.?phase.orValue('') == 'Invalid'
  current: metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') == 'false' || status.?health.orValue('') in ['green', 'yellow']
# These are red when no pod is available, even if none is wanted.
- apiVersion: kibana.k8s.elastic.co/v1
  kind: Kibana
  current: >-
    metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') == 'false' ||
    status.?health.orValue('') == 'green' || has(status.health) && spec.?count.orValue(0) == 0
- apiVersion: beat.k8s.elastic.co/v1beta1
  kind: Beat
  inProgress: metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') != 'false' && status.?health.orValue('') == 'yellow'
  current: >-
    metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') == 'false' ||
    status.?health.orValue('') == 'green' || has(status.health) && status.?expectedNodes.orValue(0) == 0

# ClusterAvailable is true while one node serves.
- apiVersion: rabbitmq.com/v1beta1
  kind: RabbitmqCluster
  inProgress: >-
    metadata.?labels[?'rabbitmq.com/pauseReconciliation'].orValue('') != 'true' &&
    status.?conditions.orValue([]).exists(c, c.type == 'ClusterAvailable' && c.status == 'True') &&
    status.conditions.exists(c, c.type in ['AllReplicasReady', 'ReconcileSuccess'] && c.status == 'False')
  current: >-
    metadata.?labels[?'rabbitmq.com/pauseReconciliation'].orValue('') == 'true' || spec.?replicas.orValue(1) == 0 ||
    status.?conditions.orValue([]).exists(c, c.type == 'ClusterAvailable' && c.status == 'True')

# A package has Installed and Healthy in place of Ready. One that is activated by hand may stay inactive.
- apiVersion: pkg.crossplane.io/v1
  kind: Provider
  inProgress: &packageInProgress >-
    metadata.?annotations[?'crossplane.io/paused'].orValue('') != 'true' &&
    spec.?revisionActivationPolicy.orValue('') != 'Manual' &&
    status.?conditions.orValue([]).exists(c, c.type in ['Installed', 'Healthy'] &&
      (has(c.observedGeneration) && c.observedGeneration < metadata.?generation.orValue(0) ||
        c.status == 'Unknown' || c.?reason.orValue('') == 'UnpackingPackage'))
  current: &packageCurrent >-
    metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true' ||
    spec.?revisionActivationPolicy.orValue('') == 'Manual' ||
    ['Installed', 'Healthy'].all(wanted, status.?conditions.orValue([]).exists(c, c.type == wanted && c.status == 'True'))
- {apiVersion: pkg.crossplane.io/v1, kind: Configuration, inProgress: *packageInProgress, current: *packageCurrent}
- {apiVersion: pkg.crossplane.io/v1, kind: Function, inProgress: *packageInProgress, current: *packageCurrent}

# A snapshot has a creationTime once it is cut. Its upload may then take hours, and an error is retried.
- apiVersion: snapshot.storage.k8s.io/v1
  kind: VolumeSnapshot
  current: status.?readyToUse.orValue(false) || has(status.creationTime) && !has(status.error)

# With a frequency of zero a location is validated only once, so its phase may be long out of date.
- apiVersion: velero.io/v1
  kind: BackupStorageLocation
  failed: "!(spec.?validationFrequency.orValue('') in ['0', '0s']) && status.?phase.orValue('') == 'Unavailable'"
  current: spec.?validationFrequency.orValue('') in ['0', '0s'] || status.?phase.orValue('') == 'Available'
