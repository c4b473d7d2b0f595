# A worker for mpirun, whose image starts an SSH server. A login has the cards, their scale-out ports and HCL's
# network files, although it has none of the container's variables. It needs no hostNetwork.
apiVersion: v1
kind: Pod
metadata:
  name: mpi-worker
spec:
  runtimeClassName: habana
  containers:
    - name: main
      image: example.com/gaudi-mpi-worker:1
      resources:
        limits:
          habana.ai/gaudi: 8
          memory: 400Gi
          hugepages-2Mi: 16Gi
