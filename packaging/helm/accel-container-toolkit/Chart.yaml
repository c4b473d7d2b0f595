apiVersion: v2
name: accel-container-toolkit
description: Installs a container runtime for Gaudi, NVIDIA and AMD accelerators on a cluster's nodes
type: application
version: 0.3.0
appVersion: "0.3.0"
kubeVersion: ">=1.24.0-0"
keywords: [gpu, gaudi, nvidia, amd, container-runtime]
