# One card, although the variable says "all". The emptyDir is not needed, and is left as it is.
apiVersion: batch/v1
kind: Job
metadata:
  name: gaudi-1
spec:
  backoffLimit: 0
  template:
    spec:
      runtimeClassName: habana
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/gaudi-training:1
          env:
            - name: HABANA_VISIBLE_DEVICES
              value: all
          securityContext:
            capabilities:
              add: [SYS_RAWIO]
          resources:
            limits:
              habana.ai/gaudi: 1
              memory: 50Gi
              hugepages-2Mi: 2Gi
          volumeMounts:
            - name: shm
              mountPath: /dev/shm
      volumes:
        - name: shm
          emptyDir:
            medium: Memory
            sizeLimit: 1Gi
