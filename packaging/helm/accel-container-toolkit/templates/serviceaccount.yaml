{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "accel-container-toolkit.serviceAccountName" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "accel-container-toolkit.labels" . | nindent 4 }}
{{- end }}
