# Every container of a long-running workload has limits on CPU and memory.
apiVersion: helmward.io/v1
kind: HelmReleasePolicy
metadata:
  name: resource-limits
spec:
  validations:
    - kinds: [Deployment, StatefulSet, DaemonSet]
      message: every container needs resources.limits for cpu and memory
      expression: |
        [object.spec.template.spec.containers, object.spec.template.spec.?initContainers.orValue(null)].all(list,
          list == null || list.all(container,
            container.?resources.orValue(null) != null && container.resources.?limits.orValue(null) != null &&
            ['cpu', 'memory'].all(name, container.resources.limits[?name].orValue(null) != null)))
