apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../runtime-classes
  - daemonset.yaml
images:
  # The image that packaging/installer/build-image made, in your registry.
  - name: accel-installer
    newName: example.com/accel-installer
    newTag: "1"
