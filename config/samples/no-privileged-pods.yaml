# No pod shares the network of its node, or runs a privileged container.
# Each rule first finds the pod spec, wherever the kind keeps it. Charts often render a field as null.
apiVersion: helmward.io/v1
kind: HelmReleasePolicy
metadata:
  name: no-privileged-pods
spec:
  validations:
    - kinds: &workloads [Pod, Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController, Job, CronJob]
      message: pods must not use the host's network
      expression: |
        [object.spec.?jobTemplate.spec.orValue(object.spec).?template.spec.orValue(object.spec)].all(pod,
          pod.?hostNetwork.orValue(false) != true)
    - kinds: *workloads
      message: containers must not be privileged
      expression: |
        [object.spec.?jobTemplate.spec.orValue(object.spec).?template.spec.orValue(object.spec)].all(pod,
          [pod.containers, pod.?initContainers.orValue(null)].all(list, list == null || list.all(container,
            container.?securityContext.orValue(null) == null || container.securityContext.?privileged.orValue(false) != true)))
