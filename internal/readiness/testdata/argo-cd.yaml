# Objects from the tests of Argo CD, trimmed. See README.md for the credit, the licence and the fields.

- name: _.crossplane.io/_/testdata/provider_degraded.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: pkg.crossplane.io/v1
    kind: Provider
    metadata: {}
    spec: {revisionActivationPolicy: Automatic}
    status:
      conditions:
        - {type: Healthy, status: 'False', reason: UnhealthyPackageRevision, observedGeneration: 3}
        - {type: Installed, status: 'True', reason: ActivePackageRevision, observedGeneration: 3}

- name: acid.zalan.do/postgresql/testdata/provisioning.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: acid.zalan.do/v1
    kind: postgresql
    metadata: {}
    spec: {numberOfInstances: 1}

- name: acid.zalan.do/postgresql/testdata/progressing.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: acid.zalan.do/v1
    kind: postgresql
    metadata: {generation: 4}
    spec: {numberOfInstances: 1}
    status:
      PostgresClusterStatus: Updating

- name: acid.zalan.do/postgresql/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: acid.zalan.do/v1
    kind: postgresql
    metadata: {generation: 4}
    spec: {numberOfInstances: 1}
    status:
      PostgresClusterStatus: Running

- name: acid.zalan.do/postgresql/testdata/degraded.yaml
  source: Degraded
  want: Failed
  object:
    apiVersion: acid.zalan.do/v1
    kind: postgresql
    metadata: {generation: 4}
    spec: {numberOfInstances: 1}
    status:
      PostgresClusterStatus: UpdateFailed

- name: argoproj.io/Rollout/testdata/newRolloutWithoutStatus.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {}

- name: argoproj.io/Rollout/testdata/progressing_newGeneration.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 2}
    spec: {replicas: 1}
    status:
      observedGeneration: '1'
      conditions:
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
        - {type: Available, status: 'True', reason: AvailableReason}
      currentPodHash: 754cb84d5
      replicas: 1
      updatedReplicas: 1
      availableReplicas: 1

- name: argoproj.io/Rollout/testdata/progressing_newWorkloadGeneration.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 3, annotations: {rollout.argoproj.io/workload-generation: '2'}}
    spec: {replicas: 5}
    status:
      observedGeneration: '3'
      workloadObservedGeneration: '1'
      phase: Healthy
      conditions:
        - {type: Completed, status: 'True', reason: RolloutCompleted}
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
        - {type: Available, status: 'True', reason: AvailableReason}
      currentPodHash: 75bbd56864
      replicas: 5
      updatedReplicas: 5
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/degraded_statusPhaseMessage.yaml
  source: Degraded
  want: Failed
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 1}
    status:
      observedGeneration: '8575574967'
      phase: Degraded
      conditions: {}
      currentPodHash: 754cb84d5
      replicas: 1
      updatedReplicas: 1
      availableReplicas: 1

- name: argoproj.io/Rollout/testdata/healthy_legacy_v0.9_observedGeneration.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 1}
    status:
      observedGeneration: abc123
      conditions:
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
        - {type: Available, status: 'True', reason: AvailableReason}
      currentPodHash: 754cb84d5
      replicas: 1
      updatedReplicas: 1
      availableReplicas: 1

- name: argoproj.io/Rollout/testdata/healthy_legacy_v0.9_observedGeneration_numeric.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 1}
    status:
      observedGeneration: '8575574967'
      conditions:
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
        - {type: Available, status: 'True', reason: AvailableReason}
      currentPodHash: 754cb84d5
      replicas: 1
      updatedReplicas: 1
      availableReplicas: 1

- name: argoproj.io/Rollout/testdata/healthy_legacy_v1.0_newWorkloadGeneration.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 3}
    spec: {replicas: 5}
    status:
      observedGeneration: '3'
      phase: Healthy
      conditions:
        - {type: Completed, status: 'True', reason: RolloutCompleted}
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
        - {type: Available, status: 'True', reason: AvailableReason}
      currentPodHash: 75bbd56864
      replicas: 5
      updatedReplicas: 5
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/healthy_newWorkloadGeneration.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 3, annotations: {rollout.argoproj.io/workload-generation: '1'}}
    spec: {replicas: 5}
    status:
      observedGeneration: '3'
      workloadObservedGeneration: '1'
      phase: Healthy
      conditions:
        - {type: Completed, status: 'True', reason: RolloutCompleted}
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
        - {type: Available, status: 'True', reason: AvailableReason}
      currentPodHash: 75bbd56864
      replicas: 5
      updatedReplicas: 5
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/degraded_invalidSpec.yaml
  source: Degraded
  want: Failed
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 3}
    spec: {replicas: 1}
    status:
      observedGeneration: '3'
      conditions:
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
        - {type: Available, status: 'True', reason: AvailableReason}
        - {type: InvalidSpec, status: 'True', reason: InvalidSpec}
      currentPodHash: 754cb84d5
      replicas: 1
      updatedReplicas: 1
      availableReplicas: 1

- name: argoproj.io/Rollout/testdata/degraded_rolloutTimeout.yaml
  source: Degraded
  want: Failed
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 3}
    status:
      observedGeneration: 7bcdbf7bd9
      conditions:
        - {type: Available, status: 'True', reason: AvailableReason}
        - {type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}
      currentPodHash: 6b8cf6f7db
      replicas: 4
      updatedReplicas: 1
      availableReplicas: 3

- name: argoproj.io/Rollout/testdata/degraded_abortedRollout.yaml
  source: Degraded
  want: Failed
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {}
    spec: {replicas: 5}
    status:
      observedGeneration: 58b949649c
      conditions:
        - {type: Available, status: 'True', reason: AvailableReason}
        - {type: Progressing, status: 'False', reason: RolloutAborted}
      currentPodHash: 6758949f55
      replicas: 5
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/bluegreen/healthy_servingActiveService.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 1}
    status:
      observedGeneration: 77646c9d4c
      conditions: [{type: Available, status: 'True', reason: Available}]
      currentPodHash: dc689d967
      replicas: 1
      updatedReplicas: 1
      availableReplicas: 1

- name: argoproj.io/Rollout/testdata/bluegreen/progressing_addingMoreReplicas.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 3}
    status:
      observedGeneration: 767f98959f
      conditions: [{type: Available, status: 'True', reason: Available}]
      currentPodHash: 697fb9575c
      replicas: 3
      updatedReplicas: 0
      availableReplicas: 3

- name: argoproj.io/Rollout/testdata/bluegreen/progressing_waitingUntilAvailable.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 3}
    status:
      observedGeneration: 767f98959f
      conditions: [{type: Available, status: 'False', reason: Available}]
      currentPodHash: 697fb9575c
      replicas: 3
      updatedReplicas: 3
      availableReplicas: 0

- name: argoproj.io/Rollout/testdata/canary/progressing_setWeightStep.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 5}
    status:
      observedGeneration: 6df79499bc
      conditions:
        - {type: Available, status: 'False', reason: Available}
        - {type: Progressing, status: 'True', reason: ReplicaSetUpdated}
      currentPodHash: 6b566f47b7
      replicas: 5
      updatedReplicas: 2
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/canary/progressing_killingOldReplicas.yaml
  source: Progressing
  want: Ready
  differs: All the new pods are available, and old ones may be kept on purpose.
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 101}
    spec: {replicas: 5}
    status:
      observedGeneration: 7fcc96c7b7
      conditions:
        - {type: Available, status: 'True', reason: AvailableReason}
        - {type: Progressing, status: 'True', reason: ReplicaSetUpdated}
      currentPodHash: 694fb7759c
      replicas: 6
      updatedReplicas: 5
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/suspended_controllerPause.yaml
  source: Suspended
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {}
    spec: {replicas: 5}
    status:
      observedGeneration: 5b9f9dd6c6
      conditions: [{type: Progressing, status: Unknown, reason: RolloutPaused}]
      currentPodHash: 6758949f55
      pauseConditions: [{reason: CanaryPauseStep, startTime: '2019-12-09T18:34:12Z'}]
      replicas: 5
      updatedReplicas: 1
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/suspended_userPause.yaml
  source: Suspended
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {}
    spec: {paused: true, replicas: 5}
    status:
      observedGeneration: 5c788f4484
      conditions: [{type: Progressing, status: Unknown, reason: RolloutPaused}]
      currentPodHash: 6b566f47b7
      replicas: 5
      updatedReplicas: 1
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/suspended_v1.0_pausedRollout.yaml
  source: Suspended
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 5}
    spec: {replicas: 5}
    status:
      observedGeneration: '5'
      phase: Paused
      conditions:
        - {type: Completed, status: 'False', reason: RolloutCompleted}
        - {type: Available, status: 'True', reason: AvailableReason}
        - {type: Progressing, status: Unknown, reason: RolloutPaused}
        - {type: Paused, status: 'True', reason: RolloutPaused}
      currentPodHash: 8566c77b97
      pauseConditions: [{reason: CanaryPauseStep, startTime: '2021-07-15T21:08:55Z'}]
      replicas: 6
      updatedReplicas: 2
      availableReplicas: 6

- name: argoproj.io/Rollout/testdata/canary/healthy_executedAllStepsPreV0.8.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 5}
    status:
      observedGeneration: c45557fd9
      conditions:
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
        - {type: Available, status: 'True', reason: AvailableReason}
      currentPodHash: 84ccfddd66
      replicas: 5
      updatedReplicas: 5
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/canary/healthy_executedAllSteps.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 5}
    status:
      observedGeneration: c45557fd9
      conditions:
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
        - {type: Available, status: 'True', reason: AvailableReason}
      currentPodHash: 84ccfddd66
      replicas: 5
      updatedReplicas: 5
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/canary/progressing_noSteps.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 5}
    status:
      observedGeneration: 6886f85bff
      conditions:
        - {type: Available, status: 'False', reason: AvailableReason}
        - {type: Progressing, status: 'True', reason: ReplicaSetUpdated}
      currentPodHash: 567dd56d89
      replicas: 6
      updatedReplicas: 5
      availableReplicas: 2

- name: argoproj.io/Rollout/testdata/canary/healthy_noSteps.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 5}
    status:
      observedGeneration: 6886f85bff
      conditions:
        - {type: Available, status: 'True', reason: AvailableReason}
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
      currentPodHash: 567dd56d89
      replicas: 5
      updatedReplicas: 5
      availableReplicas: 5

- name: argoproj.io/Rollout/testdata/canary/healthy_emptyStepsList.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {generation: 1}
    spec: {replicas: 5}
    status:
      observedGeneration: 6886f85bff
      conditions:
        - {type: Available, status: 'True', reason: AvailableReason}
        - {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}
      currentPodHash: 567dd56d89
      replicas: 5
      updatedReplicas: 5
      availableReplicas: 5

- name: beat.k8s.elastic.co/Beat/testdata/ready_green.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: beat.k8s.elastic.co/v1beta1
    kind: Beat
    metadata: {generation: 1}
    spec: {}
    status:
      observedGeneration: 1
      health: green
      expectedNodes: 1
      availableNodes: 1

- name: beat.k8s.elastic.co/Beat/testdata/ready_yellow_single_node.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: beat.k8s.elastic.co/v1beta1
    kind: Beat
    metadata: {}
    spec: {}
    status:
      health: yellow
      expectedNodes: 1

- name: beat.k8s.elastic.co/Beat/testdata/ready_yellow.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: beat.k8s.elastic.co/v1beta1
    kind: Beat
    metadata: {}
    spec: {}
    status:
      health: yellow
      expectedNodes: 2
      availableNodes: 1

- name: beat.k8s.elastic.co/Beat/testdata/progressing.yaml
  source: Progressing
  want: Down
  object:
    apiVersion: beat.k8s.elastic.co/v1beta1
    kind: Beat
    metadata: {generation: 1}
    spec: {}
    status:
      observedGeneration: 1
      expectedNodes: 1

- name: beat.k8s.elastic.co/Beat/testdata/ready_red.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: beat.k8s.elastic.co/v1beta1
    kind: Beat
    metadata: {}
    spec: {}
    status:
      health: red
      expectedNodes: 1

- name: beat.k8s.elastic.co/Beat/testdata/unknown.yaml
  source: Unknown
  want: Unobserved
  object:
    apiVersion: beat.k8s.elastic.co/v1beta1
    kind: Beat
    metadata: {}
    spec: {}
    status: {}

- name: beat.k8s.elastic.co/Beat/testdata/invalid.yaml
  source: Unknown
  want: Down
  object:
    apiVersion: beat.k8s.elastic.co/v1beta1
    kind: Beat
    metadata: {generation: 1}
    spec: {}
    status:
      observedGeneration: 1
      health: invalid
      expectedNodes: 1

- name: cert-manager.io/Certificate/testdata/progressing_noStatus.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: cert-manager.io/v1alpha2
    kind: Certificate
    metadata: {generation: 1}
    spec: {}

- name: cert-manager.io/Certificate/testdata/progressing_issuing.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: cert-manager.io/v1alpha2
    kind: Certificate
    metadata: {generation: 1}
    spec: {}
    status:
      conditions:
        - {type: Issuing, status: 'True', reason: DoesNotExist}
        - {type: Ready, status: 'False', reason: DoesNotExist}

- name: cert-manager.io/Certificate/testdata/progressing_issuing_last.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: cert-manager.io/v1alpha2
    kind: Certificate
    metadata: {generation: 1}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: 'False', reason: DoesNotExist}
        - {type: Issuing, status: 'True', reason: DoesNotExist}

- name: cert-manager.io/Certificate/testdata/degraded_configError.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: cert-manager.io/v1alpha2
    kind: Certificate
    metadata: {generation: 1}
    spec: {}
    status:
      conditions: [{type: Ready, status: 'False', reason: ConfigError}]

- name: cert-manager.io/Certificate/testdata/healthy_issued.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: cert-manager.io/v1alpha2
    kind: Certificate
    metadata: {generation: 1}
    spec: {}
    status:
      conditions:
        - {type: ValidateFailed, status: 'False', reason: OrderValidated}
        - {type: Ready, status: 'True', reason: CertIssued}

- name: cert-manager.io/Certificate/testdata/healthy_renewed.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: cert-manager.io/v1alpha2
    kind: Certificate
    metadata: {generation: 1}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: 'True', reason: CertRenewed}
        - {type: ValidateFailed, status: 'False', reason: OrderValidated}

- name: cert-manager.io/ClusterIssuer/testdata/progressing_noStatus.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: cert-manager.io/v1
    kind: ClusterIssuer
    metadata: {generation: 1}
    spec: {}

- name: cert-manager.io/ClusterIssuer/testdata/healthy_registered.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: cert-manager.io/v1
    kind: ClusterIssuer
    metadata: {generation: 1}
    spec: {}
    status:
      conditions: [{type: Ready, status: 'True', reason: ACMEAccountRegistered}]

- name: cert-manager.io/ClusterIssuer/testdata/degraded_acmeFailed.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: cert-manager.io/v1
    kind: ClusterIssuer
    metadata: {generation: 1}
    spec: {}
    status:
      conditions: [{type: Ready, status: 'False', reason: ErrRegisterACMEAccount}]

- name: cert-manager.io/Issuer/testdata/progressing_noStatus.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: cert-manager.io/v1alpha2
    kind: Issuer
    metadata: {generation: 1}
    spec: {}

- name: cert-manager.io/Issuer/testdata/healthy_registered.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: cert-manager.io/v1alpha2
    kind: Issuer
    metadata: {generation: 1}
    spec: {}
    status:
      conditions: [{type: Ready, status: 'True', reason: ACMEAccountRegistered}]

- name: cert-manager.io/Issuer/testdata/degraded_acmeFailed.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: cert-manager.io/v1alpha2
    kind: Issuer
    metadata: {generation: 1}
    spec: {}
    status:
      conditions: [{type: Ready, status: 'False', reason: ErrRegisterACMEAccount}]

- name: elasticsearch.k8s.elastic.co/Elasticsearch/testdata/ready_green.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    metadata: {}
    spec: {}
    status:
      phase: Ready
      health: green
      availableNodes: 3

- name: elasticsearch.k8s.elastic.co/Elasticsearch/testdata/ready_yellow.yaml
  source: Progressing
  want: Ready
  differs: A yellow cluster serves, and one of a single node stays yellow.
  object:
    apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    metadata: {}
    spec: {}
    status:
      phase: Ready
      health: yellow
      availableNodes: 3

- name: elasticsearch.k8s.elastic.co/Elasticsearch/testdata/ready_red.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    metadata: {}
    spec: {}
    status:
      phase: Ready
      health: red
      availableNodes: 3

- name: elasticsearch.k8s.elastic.co/Elasticsearch/testdata/applyingchanges.yaml
  source: Progressing
  want: Ready
  differs: The cluster is green, and a rolling change may take hours.
  object:
    apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    metadata: {}
    spec: {}
    status:
      phase: ApplyingChanges
      health: green
      availableNodes: 3

- name: elasticsearch.k8s.elastic.co/Elasticsearch/testdata/migratingdata.yaml
  source: Progressing
  want: Ready
  differs: The cluster is green, and moving data may take hours.
  object:
    apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    metadata: {}
    spec: {}
    status:
      phase: MigratingData
      health: green
      availableNodes: 3

- name: elasticsearch.k8s.elastic.co/Elasticsearch/testdata/invalid.yaml
  source: Degraded
  want: Failed
  object:
    apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    metadata: {}
    spec: {}
    status:
      phase: Invalid
      health: red
      availableNodes: 3

- name: elasticsearch.k8s.elastic.co/Elasticsearch/testdata/progressing.yaml
  source: Progressing
  want: Ready
  differs: The operator calls it Ready and green, with fewer nodes than the spec has.
  object:
    apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    metadata: {}
    spec: {}
    status:
      phase: Ready
      health: green
      availableNodes: 3

- name: elasticsearch.k8s.elastic.co/Elasticsearch/testdata/unknown.yaml
  source: Unknown
  want: Unobserved
  object:
    apiVersion: elasticsearch.k8s.elastic.co/v1
    kind: Elasticsearch
    metadata: {}
    spec: {}
    status: {}

- name: external-secrets.io/ClusterExternalSecret/testdata/progressing.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: external-secrets.io/v1beta1
    kind: ClusterExternalSecret
    metadata: {}
    spec: {}

- name: external-secrets.io/ClusterExternalSecret/testdata/notready.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: external-secrets.io/v1beta1
    kind: ClusterExternalSecret
    metadata: {}
    spec: {}
    status:
      conditions: [{type: NotReady, status: 'True'}]
      failedNamespaces: [{namespace: default, reason: external secret already exists in namespace}]

- name: external-secrets.io/ClusterExternalSecret/testdata/partiallyready.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: external-secrets.io/v1beta1
    kind: ClusterExternalSecret
    metadata: {}
    spec: {}
    status:
      conditions: [{type: PartiallyReady, status: 'True'}]
      failedNamespaces: [{namespace: default, reason: external secret already exists in namespace}]

- name: external-secrets.io/ClusterExternalSecret/testdata/partiallyready-multiple-conditions.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: external-secrets.io/v1beta1
    kind: ClusterExternalSecret
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: NotReady, status: 'True'}
        - {type: PartiallyReady, status: 'True'}
      failedNamespaces: [{namespace: default, reason: external secret already exists in namespace}]

- name: external-secrets.io/ClusterExternalSecret/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: external-secrets.io/v1beta1
    kind: ClusterExternalSecret
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: PartiallyReady, status: 'True'}
        - {type: Ready, status: 'True'}

- name: external-secrets.io/ExternalSecret/testdata/progressing.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: external-secrets.io/v1alpha1
    kind: ExternalSecret
    metadata: {generation: 1}
    spec: {}

- name: external-secrets.io/ExternalSecret/testdata/degraded.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: external-secrets.io/v1alpha1
    kind: ExternalSecret
    metadata: {generation: 1}
    spec: {}
    status:
      conditions: [{type: Ready, status: 'False', reason: SecretSyncedError}]

- name: external-secrets.io/ExternalSecret/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: external-secrets.io/v1alpha1
    kind: ExternalSecret
    metadata: {generation: 1}
    spec: {}
    status:
      conditions: [{type: Ready, status: 'True', reason: SecretSynced}]

- name: external-secrets.io/PushSecret/testdata/progressing.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: external-secrets.io/v1alpha1
    kind: PushSecret
    metadata: {generation: 1}
    spec: {}

- name: external-secrets.io/PushSecret/testdata/degraded.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: external-secrets.io/v1alpha1
    kind: PushSecret
    metadata: {generation: 1}
    spec: {}
    status:
      conditions: [{type: Ready, status: 'False', reason: Errored}]

- name: external-secrets.io/PushSecret/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: external-secrets.io/v1alpha1
    kind: PushSecret
    metadata: {generation: 1}
    spec: {}
    status:
      conditions: [{type: Ready, status: 'True', reason: Synced}]

- name: flagger.app/Canary/testdata/progressing.yaml
  source: Progressing
  want: Ready
  differs: The primary serves during an analysis, which may outlast any timeout.
  object:
    apiVersion: flagger.app/v1beta1
    kind: Canary
    metadata: {generation: 1}
    spec: {}
    status:
      phase: Progressing
      conditions: [{type: Promoted, status: Unknown, reason: Progressing}]

- name: flagger.app/Canary/testdata/finalising.yaml
  source: Progressing
  want: Ready
  differs: The primary serves during an analysis, which may outlast any timeout.
  object:
    apiVersion: flagger.app/v1beta1
    kind: Canary
    metadata: {generation: 1}
    spec: {}
    status:
      phase: Finalising
      conditions: [{type: Promoted, status: Unknown, reason: Finalising}]

- name: flagger.app/Canary/testdata/promoting.yaml
  source: Progressing
  want: Ready
  differs: The primary serves during an analysis, which may outlast any timeout.
  object:
    apiVersion: flagger.app/v1beta1
    kind: Canary
    metadata: {generation: 1}
    spec: {}
    status:
      phase: Promoting
      conditions: [{type: Promoted, status: Unknown, reason: Promoting}]

- name: flagger.app/Canary/testdata/degraded.yaml
  source: Degraded
  want: Ready
  differs: The primary serves, and Failed stays after a rollback.
  object:
    apiVersion: flagger.app/v1beta1
    kind: Canary
    metadata: {generation: 1}
    spec: {}
    status:
      phase: Failed
      conditions: [{type: Promoted, status: 'False', reason: Failed}]

- name: flagger.app/Canary/testdata/succeeded.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: flagger.app/v1beta1
    kind: Canary
    metadata: {generation: 1}
    spec: {}
    status:
      phase: Succeeded
      conditions: [{type: Promoted, status: 'True', reason: Succeeded}]

- name: flagger.app/Canary/testdata/initialized.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: flagger.app/v1beta1
    kind: Canary
    metadata: {generation: 1}
    spec: {}
    status:
      phase: Initialized
      conditions: [{type: Promoted, status: 'True', reason: Initialized}]

- name: gateway.networking.k8s.io/Gateway/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 1}
        - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 1}
        - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 1}
      listeners: [{conditions: [{type: Programmed, status: 'True', reason: Ready, observedGeneration: 1}, {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 1}, {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 1}]}]

- name: gateway.networking.k8s.io/Gateway/testdata/degraded_resolved_refs.yaml
  source: Degraded
  want: Ready
  differs: The Gateway is accepted and programmed.
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 1}
        - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 1}
        - {type: ResolvedRefs, status: 'False', reason: InvalidGatewayClass, observedGeneration: 1}
      listeners: [{conditions: [{type: Programmed, status: 'True', reason: Ready, observedGeneration: 1}, {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 1}]}]

- name: gateway.networking.k8s.io/Gateway/testdata/degraded_accepted.yaml
  source: Degraded
  want: Failed
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 1}
        - {type: Accepted, status: 'False', reason: NoControllerFound, observedGeneration: 1}
        - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 1}
      listeners: [{conditions: [{type: Programmed, status: 'True', reason: Ready, observedGeneration: 1}]}]

- name: gateway.networking.k8s.io/Gateway/testdata/listener_degraded.yaml
  source: Degraded
  want: Ready
  differs: The Gateway is accepted and programmed, and single listeners are not judged.
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 1}
        - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 1}
        - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 1}
      listeners: [{conditions: [{type: Programmed, status: 'True', reason: Ready, observedGeneration: 1}, {type: Accepted, status: 'False', reason: ListenerNotAccepted, observedGeneration: 1}, {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 1}]}]

- name: gateway.networking.k8s.io/Gateway/testdata/progressing.yaml
  source: Progressing
  want: Down
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Programmed, status: 'False', reason: ProgrammingInProgress, observedGeneration: 1}
        - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 1}
        - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 1}
      listeners: [{conditions: [{type: Programmed, status: 'False', reason: ProgrammingInProgress, observedGeneration: 1}, {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 1}, {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 1}]}]

- name: gateway.networking.k8s.io/GatewayClass/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: GatewayClass
    metadata: {}
    spec: {}
    status:
      conditions: [{type: Accepted, status: 'True', reason: Accepted, observedGeneration: 1}]

- name: gateway.networking.k8s.io/GatewayClass/testdata/degraded.yaml
  source: Degraded
  want: Failed
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: GatewayClass
    metadata: {}
    spec: {}
    status:
      conditions: [{type: Accepted, status: 'False', reason: InvalidParameters, observedGeneration: 1}]

- name: gateway.networking.k8s.io/GatewayClass/testdata/progressing.yaml
  source: Progressing
  want: Ready
  differs: A class that no controller has taken up does no harm.
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: GatewayClass
    metadata: {}
    spec: {}
    status:
      conditions: [{type: Accepted, status: Unknown, reason: Pending, observedGeneration: 1}]

- name: gateway.networking.k8s.io/GatewayClass/testdata/progressing_no_status.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: GatewayClass
    metadata: {}
    spec: {}

- name: gateway.networking.k8s.io/GatewayClass/testdata/progressing_stale_generation.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: gateway.networking.k8s.io/v1
    kind: GatewayClass
    metadata: {generation: 2}
    spec: {}
    status:
      conditions: [{type: Accepted, status: 'True', reason: Accepted, observedGeneration: 1}]

- name: kafka.strimzi.io/Kafka/testdata/progressing_noStatus.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: Kafka
    metadata: {generation: 1}
    spec: {}

- name: kafka.strimzi.io/Kafka/testdata/degraded.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: Kafka
    metadata: {generation: 1}
    spec: {}
    status:
      observedGeneration: 1
      conditions: [{type: NotReady, status: 'True', reason: TimeoutException}]

- name: kafka.strimzi.io/Kafka/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: Kafka
    metadata: {generation: 1}
    spec: {}
    status:
      observedGeneration: 1
      conditions:
        - {type: Warning, status: 'True', reason: KafkaStorage}
        - {type: Ready, status: 'True'}

- name: kafka.strimzi.io/KafkaBridge/testdata/progressing_noStatus.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaBridge
    metadata: {generation: 25, deletionTimestamp: '2020-05-28T10:29:44Z'}
    spec: {replicas: 1}

- name: kafka.strimzi.io/KafkaBridge/testdata/degraded.yaml
  source: Degraded
  want: Progressing
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaBridge
    metadata: {generation: 25, deletionTimestamp: '2020-05-28T10:29:44Z'}
    spec: {replicas: 1}
    status:
      observedGeneration: 14
      conditions: [{type: NotReady, status: 'True'}]
      replicas: 1

- name: kafka.strimzi.io/KafkaBridge/testdata/healthy.yaml
  source: Healthy
  want: Progressing
  differs: The sample has a deletionTimestamp.
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaBridge
    metadata: {generation: 25, deletionTimestamp: '2020-05-28T10:29:44Z'}
    spec: {replicas: 1}
    status:
      observedGeneration: 14
      conditions: [{type: Ready, status: 'True'}]
      replicas: 1

- name: kafka.strimzi.io/KafkaConnect/testdata/progressing_noStatus.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaConnect
    metadata: {generation: 25, deletionTimestamp: '2020-05-28T10:29:44Z'}
    spec: {replicas: 5}

- name: kafka.strimzi.io/KafkaConnect/testdata/degraded.yaml
  source: Degraded
  want: Progressing
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaConnect
    metadata: {generation: 25, deletionTimestamp: '2020-05-28T10:29:44Z'}
    spec: {replicas: 5}
    status:
      observedGeneration: 25
      conditions: [{type: NotReady, status: 'True'}]

- name: kafka.strimzi.io/KafkaConnect/testdata/healthy.yaml
  source: Healthy
  want: Progressing
  differs: The sample has a deletionTimestamp.
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaConnect
    metadata: {generation: 25, deletionTimestamp: '2020-05-28T10:29:44Z'}
    spec: {replicas: 5}
    status:
      observedGeneration: 25
      conditions: [{type: Ready, status: 'True'}]

- name: kafka.strimzi.io/KafkaConnector/testdata/progressing_noStatus.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaConnector
    metadata: {generation: 25, deletionTimestamp: '2020-05-28T10:29:44Z'}
    spec: {}

- name: kafka.strimzi.io/KafkaConnector/testdata/degraded.yaml
  source: Degraded
  want: Progressing
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaConnector
    metadata: {generation: 25, deletionTimestamp: '2020-05-28T10:29:44Z'}
    spec: {}
    status:
      observedGeneration: 1
      conditions: [{type: NotReady, status: 'True', reason: Throwable}]

- name: kafka.strimzi.io/KafkaConnector/testdata/healthy.yaml
  source: Healthy
  want: Progressing
  differs: The sample has a deletionTimestamp.
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaConnector
    metadata: {generation: 25, deletionTimestamp: '2020-05-28T10:29:44Z'}
    spec: {}
    status:
      observedGeneration: 1
      conditions: [{type: Ready, status: 'True'}]

- name: kafka.strimzi.io/KafkaTopic/testdata/progressing_noStatus.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaTopic
    metadata: {generation: 1}
    spec: {replicas: 1}

- name: kafka.strimzi.io/KafkaTopic/testdata/degraded.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaTopic
    metadata: {generation: 1}
    spec: {replicas: 1}
    status:
      observedGeneration: 1
      conditions: [{type: NotReady, status: 'True', reason: InvalidConfigurationException}]

- name: kafka.strimzi.io/KafkaTopic/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaTopic
    metadata: {generation: 1}
    spec: {replicas: 1}
    status:
      observedGeneration: 1
      conditions: [{type: Ready, status: 'True'}]

- name: kafka.strimzi.io/KafkaUser/testdata/progressing_noStatus.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaUser
    metadata: {generation: 1}
    spec: {}

- name: kafka.strimzi.io/KafkaUser/testdata/degraded.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaUser
    metadata: {generation: 1}
    spec: {}
    status:
      observedGeneration: 1
      conditions: [{type: NotReady, status: 'True', reason: InvalidResourceException}]

- name: kafka.strimzi.io/KafkaUser/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: kafka.strimzi.io/v1beta1
    kind: KafkaUser
    metadata: {generation: 1}
    spec: {}
    status:
      observedGeneration: 1
      conditions: [{type: Ready, status: 'True'}]

- name: keda.sh/ScaledJob/testdata/keda-progressing.yaml
  source: Progressing
  want: Down
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    metadata: {}
    spec: {}
    status:
      conditions: [{type: Running, status: 'True', reason: Running}]

- name: keda.sh/ScaledJob/testdata/keda-degraded.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: 'False', reason: TriggerError}
        - {type: Active, status: 'False', reason: ScalerNotActive}
        - {type: Fallback, status: Unknown}
        - {type: Paused, status: 'False'}

- name: keda.sh/ScaledJob/testdata/keda-healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: 'True', reason: ScaledJobReady}
        - {type: Active, status: 'True', reason: ScalerActive}
        - {type: Fallback, status: Unknown}
        - {type: Paused, status: 'False'}

- name: keda.sh/ScaledJob/testdata/keda-unknown.yaml
  source: Degraded
  want: Ready
  differs: Some of its triggers work.
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: Unknown, reason: PartialTriggerError}
        - {type: Active, status: 'True', reason: ScalerActive}
        - {type: Fallback, status: Unknown}
        - {type: Paused, status: 'False'}

- name: keda.sh/ScaledJob/testdata/keda-suspended.yaml
  source: Suspended
  want: Ready
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    metadata: {annotations: {autoscaling.keda.sh/paused: 'true'}}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: 'True', reason: ScaledJobReady}
        - {type: Active, status: 'False', reason: ScalerNotActive}
        - {type: Fallback, status: Unknown}
        - {type: Paused, status: 'True', reason: ScaledJobPaused}

- name: keda.sh/ScaledObject/testdata/keda-progressing.yaml
  source: Progressing
  want: Down
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {}
    spec: {}
    status:
      conditions: [{type: Running, status: 'True', reason: Running}]

- name: keda.sh/ScaledObject/testdata/keda-degraded-1.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: 'False', reason: ScaledObjectCheckFailed}
        - {type: Active, status: Unknown, reason: UnknownState}
        - {type: Fallback, status: 'False', reason: NoFallbackFound}
        - {type: Paused, status: Unknown}

- name: keda.sh/ScaledObject/testdata/keda-degraded.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: 'False', reason: ScaledObjectCheckFailed}
        - {type: Active, status: 'False', reason: ScalerNotActive}
        - {type: Fallback, status: 'False', reason: NoFallbackFound}
        - {type: Paused, status: Unknown}

- name: keda.sh/ScaledObject/testdata/keda-healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: 'True', reason: ScaledObjectReady}
        - {type: Active, status: 'False', reason: ScalerNotActive}
        - {type: Fallback, status: 'False', reason: NoFallbackFound}
        - {type: Paused, status: Unknown}

- name: keda.sh/ScaledObject/testdata/keda-suspended.yaml
  source: Suspended
  want: Ready
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: 'True', reason: ScaledObjectReady}
        - {type: Active, status: Unknown, reason: UnknownState}
        - {type: Fallback, status: Unknown}
        - {type: Paused, status: 'True', reason: ScaledObjectPaused}

- name: keda.sh/ScaledObject/testdata/keda-fallback.yaml
  source: Degraded
  want: Ready
  differs: The fallback works as it was set up to.
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {}
    spec: {}
    status:
      conditions:
        - {type: Ready, status: 'True', reason: ScaledObjectReady}
        - {type: Active, status: 'True', reason: ScalerActive}
        - {type: Fallback, status: 'True', reason: FallbackExists}
        - {type: Paused, status: 'False'}

- name: monitoring.coreos.com/Prometheus/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 46}
    spec: {paused: false, replicas: 2}
    status:
      conditions:
        - {type: Available, status: 'True'}
        - {type: Reconciled, status: 'True'}
      replicas: 2
      updatedReplicas: 2
      availableReplicas: 2

- name: monitoring.coreos.com/Prometheus/testdata/progressing.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 46}
    spec: {paused: false, replicas: 2}
    status:
      conditions:
        - {type: Available, status: Degraded, reason: SomePodsNotReady}
        - {type: Reconciled, status: 'True'}
      replicas: 2
      updatedReplicas: 1
      availableReplicas: 1

- name: monitoring.coreos.com/Prometheus/testdata/degraded.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: monitoring.coreos.com/v1
    kind: Prometheus
    metadata: {generation: 46}
    spec: {paused: false, replicas: 2}
    status:
      conditions:
        - {type: Available, status: 'False', reason: NoPodReady}
        - {type: Reconciled, status: 'True'}
      replicas: 2
      updatedReplicas: 2
      availableReplicas: 0

- name: pkg.crossplane.io/Provider/testdata/progressing_noStatus.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: pkg.crossplane.io/v1alpha1
    kind: Provider
    metadata: {generation: 4}
    spec: {revisionActivationPolicy: Automatic}

- name: pkg.crossplane.io/Provider/testdata/degraded_installed.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: pkg.crossplane.io/v1alpha1
    kind: Provider
    metadata: {generation: 4}
    spec: {revisionActivationPolicy: Automatic}
    status:
      conditions:
        - {type: Installed, status: 'True', reason: ActivePackageRevision}
        - {type: Healthy, status: 'False', reason: UnhealthyPackageRevision}

- name: pkg.crossplane.io/Provider/testdata/degraded_healthy.yaml
  source: Degraded
  want: Progressing
  object:
    apiVersion: pkg.crossplane.io/v1alpha1
    kind: Provider
    metadata: {generation: 2}
    spec: {revisionActivationPolicy: Automatic}
    status:
      conditions:
        - {type: Installed, status: 'False', reason: UnpackingPackage}
        - {type: Healthy, status: 'True', reason: HealthyPackageRevision}

- name: pkg.crossplane.io/Provider/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: pkg.crossplane.io/v1alpha1
    kind: Provider
    metadata: {generation: 4}
    spec: {revisionActivationPolicy: Automatic}
    status:
      conditions:
        - {type: Installed, status: 'True', reason: ActivePackageRevision}
        - {type: Healthy, status: 'True', reason: HealthyPackageRevision}

- name: postgresql.cnpg.io/Cluster/testdata/cluster_progressing.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 1}
    spec: {}
    status:
      phase: Setting up primary
      conditions: [{type: Ready, status: 'False', reason: ClusterIsNotReady}]

- name: postgresql.cnpg.io/Cluster/testdata/cluster_healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 1}
    spec: {}
    status:
      phase: Cluster in healthy state
      conditions:
        - {type: Ready, status: 'True', reason: ClusterIsReady}
        - {type: ContinuousArchiving, status: 'True', reason: ContinuousArchivingSuccess}
      readyInstances: 3
      currentPrimary: cluster-example-1

- name: postgresql.cnpg.io/Cluster/testdata/cluster_suspended.yaml
  source: Suspended
  want: Ready
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 1, annotations: {cnpg.io/hibernation: 'on'}}
    spec: {}
    status:
      phase: Cluster in healthy state
      conditions:
        - {type: Ready, status: 'True', reason: ClusterIsReady}
        - {type: ContinuousArchiving, status: 'True', reason: ContinuousArchivingSuccess}
        - {type: cnpg.io/hibernation, status: 'True', reason: Hibernated}
      currentPrimary: cluster-example-1

- name: postgresql.cnpg.io/Cluster/testdata/cluster_degraded.yaml
  source: Degraded
  want: Progressing
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 1, annotations: {cnpg.io/hibernation: 'off'}}
    spec: {}
    status:
      phase: Failing over
      conditions:
        - {type: Ready, status: 'False', reason: ClusterIsNotReady}
        - {type: ContinuousArchiving, status: 'True', reason: ContinuousArchivingSuccess}
      readyInstances: 2
      currentPrimary: cluster-example-2

- name: postgresql.cnpg.io/Cluster/testdata/cluster_reconcile_suspended.yaml
  source: Suspended
  want: Ready
  object:
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {generation: 1, annotations: {cnpg.io/reconciliationLoop: disabled}}
    spec: {}
    status:
      phase: Cluster in healthy state
      conditions:
        - {type: Ready, status: 'True', reason: ClusterIsReady}
        - {type: ContinuousArchiving, status: 'True', reason: ContinuousArchivingSuccess}
      readyInstances: 3
      currentPrimary: cluster-example-1

- name: rabbitmq.com/RabbitmqCluster/testdata/degraded_badconfig.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    metadata: {}
    spec: {replicas: 3}
    status:
      conditions: [{type: ReconcileSuccess, status: 'False', reason: Initializing}]

- name: rabbitmq.com/RabbitmqCluster/testdata/degraded_cluster_unknown.yaml
  source: Progressing
  want: Down
  object:
    apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    metadata: {}
    spec: {replicas: 3}
    status:
      conditions:
        - {type: AllReplicasReady, status: 'False', reason: NotAllPodsReady}
        - {type: ClusterAvailable, status: Unknown, reason: CouldNotRetrieveEndpoints}
        - {type: NoWarnings, status: 'True', reason: NoWarnings}
        - {type: ReconcileSuccess, status: 'True', reason: Success}

- name: rabbitmq.com/RabbitmqCluster/testdata/degraded_replicas_unknown.yaml
  source: Progressing
  want: Down
  object:
    apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    metadata: {}
    spec: {replicas: 3}
    status:
      conditions:
        - {type: AllReplicasReady, status: Unknown, reason: MissingStatefulSet}
        - {type: ClusterAvailable, status: 'False', reason: NoEndpointsAvailable}
        - {type: NoWarnings, status: 'True', reason: NoWarnings}
        - {type: ReconcileSuccess, status: 'True', reason: Success}

- name: rabbitmq.com/RabbitmqCluster/testdata/progressing_no_status.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    metadata: {}
    spec: {replicas: 3}

- name: rabbitmq.com/RabbitmqCluster/testdata/progressing_cluster_unavailable.yaml
  source: Progressing
  want: Down
  object:
    apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    metadata: {}
    spec: {replicas: 3}
    status:
      conditions:
        - {type: AllReplicasReady, status: 'False', reason: NotAllPodsReady}
        - {type: ClusterAvailable, status: 'False', reason: NoEndpointsAvailable}
        - {type: NoWarnings, status: 'True', reason: NoWarnings}
        - {type: ReconcileSuccess, status: 'True', reason: Success}

- name: rabbitmq.com/RabbitmqCluster/testdata/progressing_pods_not_ready.yaml
  source: Progressing
  want: Progressing
  object:
    apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    metadata: {}
    spec: {replicas: 3}
    status:
      conditions:
        - {type: AllReplicasReady, status: 'False', reason: NotAllPodsReady}
        - {type: ClusterAvailable, status: 'True', reason: AtLeastOneEndpointAvailable}
        - {type: NoWarnings, status: 'True', reason: NoWarnings}
        - {type: ReconcileSuccess, status: 'True', reason: Success}

- name: rabbitmq.com/RabbitmqCluster/testdata/healthy.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: rabbitmq.com/v1beta1
    kind: RabbitmqCluster
    metadata: {}
    spec: {replicas: 3}
    status:
      conditions:
        - {type: AllReplicasReady, status: 'True', reason: AllPodsAreReady}
        - {type: ClusterAvailable, status: 'True', reason: AtLeastOneEndpointAvailable}
        - {type: NoWarnings, status: 'True', reason: NoWarnings}
        - {type: ReconcileSuccess, status: 'True', reason: Success}

- name: snapshot.storage.k8s.io/VolumeSnapshot/testdata/initializing.yaml
  source: Progressing
  want: Unobserved
  object:
    apiVersion: snapshot.storage.k8s.io/v1
    kind: VolumeSnapshot
    metadata: {}
    spec: {}
    status: {}

- name: snapshot.storage.k8s.io/VolumeSnapshot/testdata/good.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: snapshot.storage.k8s.io/v1
    kind: VolumeSnapshot
    metadata: {}
    spec: {}
    status:
      readyToUse: true
      creationTime: '2023-06-04T19:13:20Z'

- name: snapshot.storage.k8s.io/VolumeSnapshot/testdata/bad.yaml
  source: Degraded
  want: Down
  object:
    apiVersion: snapshot.storage.k8s.io/v1
    kind: VolumeSnapshot
    metadata: {}
    spec: {}
    status:
      readyToUse: false
      error: {message: VolumeSnapshotContent is dynamically provisioned while expecting a pre-provisioned one, time: '2023-06-05T14:51:25Z'}

- name: gitops-engine/pkg/health/testdata/apiservice-v1-true.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {}
    spec: {}
    status:
      conditions: [{type: Available, status: 'True', reason: Passed}]

- name: gitops-engine/pkg/health/testdata/apiservice-v1-false.yaml
  source: Progressing
  want: Down
  object:
    apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {}
    spec: {}
    status:
      conditions: [{type: Available, status: 'False', reason: MissingEndpoints}]

- name: gitops-engine/pkg/health/testdata/apiservice-v1beta1-true.yaml
  source: Healthy
  want: Ready
  object:
    apiVersion: apiregistration.k8s.io/v1beta1
    kind: APIService
    metadata: {}
    spec: {}
    status:
      conditions: [{type: Available, status: 'True', reason: Passed}]

- name: gitops-engine/pkg/health/testdata/apiservice-v1beta1-false.yaml
  source: Progressing
  want: Down
  object:
    apiVersion: apiregistration.k8s.io/v1beta1
    kind: APIService
    metadata: {}
    spec: {}
    status:
      conditions: [{type: Available, status: 'False', reason: MissingEndpoints}]
