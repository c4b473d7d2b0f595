# The names are all the same runtime. The vendors' are there so that existing pods need no change.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: accel
handler: accel
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: habana
handler: habana
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: nvidia
handler: nvidia
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: amd
handler: amd
