# Eight cards. The runtime brings a large /dev/shm and CAP_SYS_NICE.
apiVersion: batch/v1
kind: Job
metadata:
  name: gaudi-8
spec:
  backoffLimit: 0
  template:
    spec:
      runtimeClassName: habana
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/gaudi-training:1
          resources:
            limits:
              habana.ai/gaudi: 8
              memory: 400Gi
              hugepages-2Mi: 16Gi
