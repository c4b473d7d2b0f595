# Two GPUs and the driver's libraries, although CUDA images say NVIDIA_VISIBLE_DEVICES=all.
apiVersion: v1
kind: Pod
metadata:
  name: nvidia-2
spec:
  runtimeClassName: nvidia
  restartPolicy: Never
  containers:
    - name: main
      image: example.com/cuda-training:1
      resources:
        limits:
          nvidia.com/gpu: 2
