# Turns the installer into its opposite.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../installer
patches:
  - patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: accel-installer
        namespace: kube-system
      spec:
        template:
          spec:
            containers:
              - name: installer
                env:
                  - name: ACTION
                    value: remove
