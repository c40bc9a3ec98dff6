---
# Source: helmward/templates/webhook.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: helmward-webhook
  namespace: helmward-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: helmward
      app.kubernetes.io/component: webhook
---
# Source: helmward/templates/webhook.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmward-webhook
  namespace: helmward-system
---
# Source: helmward/templates/webhook.yaml
apiVersion: v1
kind: Service
metadata:
  name: helmward-webhook
  namespace: helmward-system
  labels:
    app.kubernetes.io/name: helmward
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: helmward
    app.kubernetes.io/component: webhook
  ports:
    - {name: https, port: 443, targetPort: 9443}
    # Both lead to the same port. Pods of a version without the token have another name for it, and so get no calls here.
    - {name: trusted, port: 8443, targetPort: admission}
---
# Source: helmward/templates/webhook.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: helmward-webhook
  namespace: helmward-system
  labels:
    app.kubernetes.io/name: helmward
    app.kubernetes.io/component: webhook
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: helmward
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: helmward
        app.kubernetes.io/component: webhook
    spec:
      serviceAccountName: helmward-webhook
      terminationGracePeriodSeconds: 40
      enableServiceLinks: false
      # The image names its user, so a cluster that assigns user ids, as OpenShift does, is free to choose another.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: helmward
              app.kubernetes.io/component: webhook
      containers:
        - name: webhook
          image: "helmward:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - webhook
            - --log-format=json
            - --cache-dir=/cache
            - --cache-disk-size=1024Mi
            - "--namespace=$(POD_NAMESPACE)"
            - "--shutdown-delay=5s"
            - "--on-unreachable=refuse"
            - "--reconciler-user=system:serviceaccount:$(POD_NAMESPACE):helmward-reconciler"
            - "--tls=self-managed"
            - "--cert-secret=helmward-webhook-tls"
            - "--cert-lifetime=2160h"
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: GOMEMLIMIT
              value: "1610612736"
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
            - {"containerPort":9443,"name":"admission"}
          # The process exits by itself, with the cause, before this probe would end it.
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 3Gi
            requests:
              cpu: 50m
              memory: 192Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /cache}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: cache
          emptyDir: {}
        # The commands keep their cache here when they are run in the pod.
        - name: tmp
          emptyDir: {}
---
# Source: helmward/templates/reconciler.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmward-reconciler
  namespace: helmward-system
---
# Source: helmward/templates/reconciler.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: helmward-reconciler
  namespace: helmward-system
  labels:
    app.kubernetes.io/name: helmward
    app.kubernetes.io/component: reconciler
    helmward.io/shard: ""
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: helmward
      app.kubernetes.io/component: reconciler
      helmward.io/shard: ""
  template:
    metadata:
      labels:
        app.kubernetes.io/name: helmward
        app.kubernetes.io/component: reconciler
        helmward.io/shard: ""
    spec:
      serviceAccountName: helmward-reconciler
      terminationGracePeriodSeconds: 60
      enableServiceLinks: false
      # The image names its user, so a cluster that assigns user ids, as OpenShift does, is free to choose another.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: helmward
              app.kubernetes.io/component: reconciler
              helmward.io/shard: ""
      containers:
        - name: reconciler
          image: "helmward:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - reconciler
            - --log-format=json
            - --cache-dir=/cache
            - --cache-disk-size=1024Mi
            - "--workers=4"
            - "--leader-election-id=helmward"
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: GOMEMLIMIT
              value: "1610612736"
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          # The process exits by itself, with the cause, before this probe would end it.
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 3Gi
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /cache}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: cache
          emptyDir: {}
        # The commands keep their cache here when they are run in the pod.
        - name: tmp
          emptyDir: {}
---
# Source: helmward/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-ca-bundle
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [helmward, 0-helmward]
    verbs: [get, list, watch, update]
---
# Source: helmward/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: helmward-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: helmward-webhook}
subjects:
  - {kind: ServiceAccount, name: helmward-webhook, namespace: helmward-system}
---
# Source: helmward/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: helmward-reconciler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: helmward-reconciler}
subjects:
  - {kind: ServiceAccount, name: helmward-reconciler, namespace: helmward-system}
---
# Source: helmward/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: helmward-reconciler-admin
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
  - {kind: ServiceAccount, name: helmward-reconciler, namespace: helmward-system}
---
# Source: helmward/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: helmward-ca-bundle
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: helmward-ca-bundle}
subjects:
  - {kind: ServiceAccount, name: helmward-webhook, namespace: helmward-system}
---
# Source: helmward/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helmward-lease
  namespace: helmward-system
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
# Source: helmward/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helmward-certificate
  namespace: helmward-system
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: ["helmward-webhook-tls"]
    verbs: [get, list, watch, create, patch, update]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [helmward-webhook-token]
    verbs: [get, list, watch, create, patch, update]
  # Dry runs and lookup need the rights of whoever deploys.
  - {apiGroups: [""], resources: [serviceaccounts], resourceNames: [helmward-reconciler], verbs: [impersonate]}
  # The replicas reserve release names on Leases.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [helmward-claims-0, helmward-claims-1, helmward-claims-2, helmward-claims-3, helmward-claims-4, helmward-claims-5, helmward-claims-6, helmward-claims-7]
    verbs: [get, update]
---
# Source: helmward/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: helmward-lease
  namespace: "helmward-system"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: helmward-lease}
subjects:
  - {kind: ServiceAccount, name: helmward-reconciler, namespace: helmward-system}
---
# Source: helmward/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: helmward-certificate
  namespace: "helmward-system"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: helmward-certificate}
subjects:
  - {kind: ServiceAccount, name: helmward-webhook, namespace: helmward-system}
---
# Source: helmward/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [helmward.io], resources: [helmreleases, chartsources, helmreleaseapprovals], verbs: [get, list, watch]}
---
# Source: helmward/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "false"
rules:
  - apiGroups: [helmward.io]
    resources: [helmreleases, chartsources]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - {apiGroups: [helmward.io], resources: [helmreleaseapprovals], verbs: [get, list, watch]}
---
# Source: helmward/templates/user-roles.yaml
# This is aggregated to no other role, so the right to edit a release never brings the right to approve.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmward-approve
rules:
  - {apiGroups: [helmward.io], resources: [helmreleases, chartsources], verbs: [get, list, watch]}
  - {apiGroups: [helmward.io], resources: [helmreleaseapprovals], verbs: [get, list, watch, create, delete]}
---
# Source: helmward/templates/network-policies.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: helmward-webhook
  namespace: helmward-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: helmward
      app.kubernetes.io/component: webhook
  policyTypes: [Ingress]
  ingress:
    # Some network plugins apply policies to the kubelet's probes too.
    - ports: [{port: 8081}]
    - ports: [{port: 8080}]
    - ports: [{port: 9443}]
---
# Source: helmward/templates/network-policies.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: helmward-reconciler
  namespace: helmward-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: helmward
      app.kubernetes.io/component: reconciler
  policyTypes: [Ingress]
  ingress:
    # Some network plugins apply policies to the kubelet's probes too.
    - ports: [{port: 8081}]
    - ports: [{port: 8080}]
