apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: accel-installer
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: accel-installer
  template:
    metadata:
      labels:
        app.kubernetes.io/name: accel-installer
    spec:
      nodeSelector:
        kubernetes.io/os: linux
      # Accelerator nodes are usually tainted.
      tolerations:
        - operator: Exists
          effect: NoSchedule
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      # It enters the mount namespace of the node's first process.
      hostPID: true
      containers:
        - name: installer
          image: accel-installer
          securityContext:
            privileged: true
          # SET_AS_DEFAULT and REPLACE are the flags of `accel-ctk configure`. POLICY may also be auto or warn.
          # These may be added:
          #   SETTINGS       further settings, as TOML
          #   DISTRIBUTION   a name from docs/reference/kubernetes.md, if it is not recognised
          #   ENGINE_CONFIG  the engine's file
          #   INSTALL_DIR    the programs' folder, usually /opt/accel-container-toolkit/bin
          env:
            - name: ACTION
              value: install
            - name: SET_AS_DEFAULT
              value: "false"
            - name: REPLACE
              value: "false"
            - name: POLICY
              value: allocations
          # A rollout moves on to the next node only when this one's engine is back.
          readinessProbe:
            exec:
              command: [test, -e, /tmp/done]
            periodSeconds: 5
          resources:
            requests:
              cpu: 10m
              memory: 16Mi
