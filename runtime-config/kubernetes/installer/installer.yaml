# packaging/installer/render-manifests made this from the Helm chart. Make your changes in kustomization.yaml.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: accel-installer
  namespace: kube-system
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: accel-installer
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
rules:
  # The label, the start-up taints, and the nodes that a removal has skipped.
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: accel-installer
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: accel-installer}
subjects:
  - {kind: ServiceAccount, name: accel-installer, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: accel-installer
  namespace: kube-system
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
rules:
  # Taking turns.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, delete]}
  # The test container, and why it failed.
  - {apiGroups: [""], resources: [pods], verbs: [create, get, delete]}
  - {apiGroups: [""], resources: [events], verbs: [list]}
  # The removal.
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets], resourceNames: [accel-installer], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: accel-installer
  namespace: kube-system
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: accel-installer}
subjects:
  - {kind: ServiceAccount, name: accel-installer, namespace: kube-system}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: accel-installer
  namespace: kube-system
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: accel-installer
      app.kubernetes.io/instance: accel-installer
      app.kubernetes.io/component: installer
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      # A node that is down counts against any lower limit, and would block the rollout. Leases pace the nodes instead.
      maxUnavailable: 100%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: accel-installer
        app.kubernetes.io/instance: accel-installer
        app.kubernetes.io/version: "0.3.0"
        app.kubernetes.io/component: installer
      annotations: {}
    spec:
      serviceAccountName: accel-installer
      hostPID: true
      hostNetwork: true
      imagePullSecrets: []
      priorityClassName: "system-node-critical"
      nodeSelector: {"kubernetes.io/os":"linux"}
      affinity: {"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"node-role.kubernetes.io/control-plane","operator":"DoesNotExist"},{"key":"node-role.kubernetes.io/master","operator":"DoesNotExist"}]}]}}}
      tolerations:
        - {"key":"habana.ai/gaudi","operator":"Exists"}
        - {"key":"nvidia.com/gpu","operator":"Exists"}
        - {"key":"amd.com/gpu","operator":"Exists"}
      containers:
        - name: installer
          image: "accel-installer:0.3.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            privileged: true
          env:
            - {name: RELEASE, value: "accel-installer"}
            - {name: NAMESPACE, value: "kube-system"}
            - {name: READY_LABEL, value: "accel-container-toolkit/ready"}
            - {name: NODES_AT_ONCE, value: "1"}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: ACTION, value: install}
            - {name: DISTRIBUTION, value: "auto"}
            - {name: ENGINE_CONFIG, value: ""}
            - {name: INSTALL_DIR, value: ""}
            - {name: SET_AS_DEFAULT, value: "false"}
            - {name: REPLACE, value: "false"}
            - {name: STARTUP_TAINTS, value: ""}
            - {name: CHECK_SECONDS, value: "300"}
            - name: SETTINGS
              value: ""
          # The pod is ready when its node is done.
          readinessProbe:
            exec:
              command: [test, -e, /tmp/done]
            periodSeconds: 5
          resources: {"requests":{"cpu":"10m","memory":"32Mi"}}
---
# For the installer's test container, which runs before the node has its label.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: accel-installer-test
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
handler: accel
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: accel
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
handler: accel
scheduling:
  nodeSelector:
    accel-container-toolkit/ready: "true"
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: amd
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
handler: amd
scheduling:
  nodeSelector:
    accel-container-toolkit/ready: "true"
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: habana
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
handler: habana
scheduling:
  nodeSelector:
    accel-container-toolkit/ready: "true"
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: nvidia
  labels:
    app.kubernetes.io/name: accel-installer
    app.kubernetes.io/instance: accel-installer
    app.kubernetes.io/version: "0.3.0"
handler: nvidia
scheduling:
  nodeSelector:
    accel-container-toolkit/ready: "true"
