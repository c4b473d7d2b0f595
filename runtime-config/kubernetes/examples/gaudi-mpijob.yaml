# Sixteen cards on two nodes, for Kubeflow's MPI Operator. The image has Open MPI and an SSH server, as Gaudi's do.
# The workers need no hostNetwork, hostIPC or added capability, and the launcher needs no card.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: gaudi-16
spec:
  slotsPerWorker: 8
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
            - name: main
              image: example.com/gaudi-mpi:1
              command: [bash, -ec]
              # Open MPI would also send its own traffic to the addresses of the scale-out ports, which only HCL
              # can use. btl_tcp_if_include keeps it on the pod network.
              args:
                - |
                  export MASTER_ADDR=$(sed -n '1s/ .*//p' "$OMPI_MCA_orte_default_hostfile")
                  mpirun --allow-run-as-root --bind-to core --map-by ppr:4:socket:PE=6 --rank-by core \
                    --mca btl_tcp_if_include eth0 -x MASTER_ADDR python3 train.py
    Worker:
      replicas: 2
      template:
        spec:
          runtimeClassName: habana
          containers:
            - name: main
              image: example.com/gaudi-mpi:1
              command: [bash, -ec]
              args: ["mkdir -p /run/sshd; ssh-keygen -A; exec /usr/sbin/sshd -De"]
              resources:
                limits:
                  habana.ai/gaudi: 8
                  memory: 400Gi
                  hugepages-2Mi: 16Gi
