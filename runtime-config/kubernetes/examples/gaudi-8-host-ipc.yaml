# Eight cards, written as for the vendor's runtime. gaudi-8.yaml does the same with fewer privileges.
apiVersion: batch/v1
kind: Job
metadata:
  name: gaudi-8-host-ipc
spec:
  backoffLimit: 0
  template:
    spec:
      runtimeClassName: habana
      restartPolicy: Never
      hostIPC: true
      containers:
        - name: main
          image: example.com/gaudi-training:1
          securityContext:
            capabilities:
              add: [SYS_NICE]
          resources:
            limits:
              habana.ai/gaudi: 8
              memory: 400Gi
              hugepages-2Mi: 16Gi
