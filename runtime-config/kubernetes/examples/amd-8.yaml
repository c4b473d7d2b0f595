# Eight GPUs. AMD's plugin sets no variable: the allocation is the request.
apiVersion: v1
kind: Pod
metadata:
  name: amd-8
spec:
  runtimeClassName: amd
  restartPolicy: Never
  containers:
    - name: main
      image: example.com/rocm-training:1
      resources:
        limits:
          amd.com/gpu: 8
