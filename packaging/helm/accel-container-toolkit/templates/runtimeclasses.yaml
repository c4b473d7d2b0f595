# For the installer's test container, which runs before the node has its label.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: {{ include "accel-container-toolkit.fullname" . }}-test
  labels:
    {{- include "accel-container-toolkit.labels" . | nindent 4 }}
handler: accel
{{- range $name, $class := .Values.runtimeClasses }}
{{- if $class.enabled }}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: {{ $name }}
  labels:
    {{- include "accel-container-toolkit.labels" $ | nindent 4 }}
handler: {{ default $name $class.handler }}
{{- /* `helm upgrade --reuse-values` leaves a value unset if the earlier release did not have it. */}}
{{- if ne (toString $.Values.classesSelectReadyNodes) "false" }}
scheduling:
  nodeSelector:
    {{ $.Values.readyLabel }}: "true"
{{- end }}
{{- end }}
{{- end }}
