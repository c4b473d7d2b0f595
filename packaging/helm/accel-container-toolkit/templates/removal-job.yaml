apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "accel-container-toolkit.fullname" . }}-removal
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "accel-container-toolkit.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    metadata:
      labels:
        {{- include "accel-container-toolkit.labels" . | nindent 8 }}
        app.kubernetes.io/component: removal
    spec:
      {{- include "accel-container-toolkit.podSpec" . | nindent 6 }}
      restartPolicy: Never
      # It only calls the API server, so any node will do if no chosen one is left.
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists, effect: NoSchedule}]
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 100, preference: {matchExpressions: [{key: {{ .Values.readyLabel | quote }}, operator: Exists}]}}
      containers:
        - name: removal
          {{- include "accel-container-toolkit.image" . | nindent 10 }}
          command: [/installer/remove-from-cluster]
          securityContext:
            privileged: true
          env:
            {{- include "accel-container-toolkit.clusterVariables" . | nindent 12 }}
          resources: {{ toJson .Values.resources }}
