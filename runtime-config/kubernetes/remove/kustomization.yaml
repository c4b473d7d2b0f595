# Turns the installer into its opposite.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../installer
patches:
  # k3s and NVIDIA's GPU Operator have a class of this name, so `kubectl delete -k` must leave it.
  - patch: |
      $patch: delete
      apiVersion: node.k8s.io/v1
      kind: RuntimeClass
      metadata:
        name: nvidia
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
