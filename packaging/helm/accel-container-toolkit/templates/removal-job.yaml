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
    # The log names the nodes that were skipped.
    helm.sh/hook-output-log-policy: hook-succeeded,hook-failed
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
      # Not every taint, or it could be sent to a node that is down.
      tolerations:
        {{- range .Values.tolerations }}
        {{- if .key }}
        - {{ toJson . }}
        {{- end }}
        {{- end }}
        {{- range concat .Values.startupTaints (list "node.kubernetes.io/unschedulable" "node-role.kubernetes.io/control-plane" "node-role.kubernetes.io/master") }}
        - {key: {{ quote . }}, operator: Exists}
        {{- end }}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 100, preference: {matchExpressions: [{key: {{ .Values.readyLabel | quote }}, operator: Exists}]}}
      containers:
        - name: removal
          {{- include "accel-container-toolkit.image" . | nindent 10 }}
          securityContext:
            privileged: true
          env:
            {{- include "accel-container-toolkit.clusterVariables" . | nindent 12 }}
            - {name: ACTION, value: remove-from-cluster}
          resources: {{ toJson .Values.resources }}
