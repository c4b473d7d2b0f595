# The Helm chart with its default values, for clusters without Helm. To change one, patch the installer's variable:
#   SET_AS_DEFAULT, REPLACE  "true" gives `accel-ctk configure` that flag
#   POLICY                   allocations, auto or warn
#   SETTINGS                 further settings, as TOML
#   DISTRIBUTION             a name from docs/reference/kubernetes.md, if it is not recognised
#   ENGINE_CONFIG            the engine's file
#   INSTALL_DIR              the programs' folder, usually /opt/accel-container-toolkit/bin
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - installer.yaml
images:
  # The image that packaging/installer/build-image made, in your registry.
  - name: accel-installer
    newName: example.com/accel-installer
    newTag: "1"
patches:
  # Kubernetes lets no selector change, and this is the one that release 0.2.0 had.
  - target: {kind: DaemonSet}
    patch: |
      - {op: replace, path: /spec/selector/matchLabels, value: {app.kubernetes.io/name: accel-installer}}
  # This class outlives a removal, and its pods must then not wait for a label that no node has.
  - target: {kind: RuntimeClass, name: nvidia}
    patch: |
      - {op: remove, path: /scheduling}
