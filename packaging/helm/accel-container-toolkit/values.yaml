image:
  # The image that packaging/installer/build-image made, in your registry.
  repository: example.com/accel-installer
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Serve pods that name no runtime class too. Jobs as Gaudi's guides write them name none.
setAsDefault: false

# Take over from a vendor's runtime, under whatever name it has, and import its settings.
replace: false

# The toolkit's settings, as in config.toml. For example: --set settings.shm.size=8g
# A value that an administrator has written on a node overrides these.
settings:
  kubernetes:
    policy: allocations

# auto, kubeadm, k3s, rke2, k0s, microk8s, eks, aks, gke or crio.
distribution: auto
# The engine's configuration file and the programs' folder. Empty for the distribution's.
engineConfig: ""
installDir: ""

# Turn off a class that has another owner: k3s and the GPU Operator have `nvidia`. Helm refuses to install over it,
# and a tool that applies `helm template` would take it over. `handler` defaults to the class's name.
runtimeClasses:
  accel: {enabled: true}
  habana: {enabled: true}
  nvidia: {enabled: true}
  amd: {enabled: true}
# Pods of these classes run only on nodes that have `readyLabel`. An autoscaler adds no node for them unless its
# template has the label. With false it does, and `startupTaints` can keep pods off a node until it is ready.
classesSelectReadyNodes: true

# How many nodes may get new programs or restart their engines at once.
nodesAtOnce: 1
# A node gets this label, with the value "true", once a test container has run there.
readyLabel: accel-container-toolkit/ready
# How long the test container may take.
testTimeoutSeconds: 300
# The keys of taints that the installer tolerates, and takes off a node when it is ready.
startupTaints: []

includeControlPlane: false
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
tolerations:
  - {key: habana.ai/gaudi, operator: Exists}
  - {key: nvidia.com/gpu, operator: Exists}
  - {key: amd.com/gpu, operator: Exists}

priorityClassName: system-node-critical
podAnnotations: {}
podLabels: {}
resources:
  requests: {cpu: 10m, memory: 32Mi}

rbac:
  create: true
serviceAccount:
  create: true
  # Empty for the release's full name.
  name: ""

nameOverride: ""
fullnameOverride: ""
