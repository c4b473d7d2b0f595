# For the installer's test container, which runs before the node has its label.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: {{ include "accel-container-toolkit.fullname" . }}-test
  labels:
    {{- include "accel-container-toolkit.labels" . | nindent 4 }}
handler: accel
{{- range $name, $class := .Values.runtimeClasses }}
{{- /* k3s and the vendors' operators have classes of these names. Helm deletes only what it has rendered. */}}
{{- $existing := lookup "node.k8s.io/v1" "RuntimeClass" "" $name }}
{{- $owner := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $existing }}
{{- if and $class.enabled (or (not $existing) (eq $owner $.Release.Name)) }}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: {{ $name }}
  labels:
    {{- include "accel-container-toolkit.labels" $ | nindent 4 }}
handler: {{ default $name $class.handler }}
scheduling:
  nodeSelector:
    {{ $.Values.readyLabel }}: "true"
{{- end }}
{{- end }}
