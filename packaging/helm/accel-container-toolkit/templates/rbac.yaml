{{- if .Values.rbac.create }}
{{- $name := include "accel-container-toolkit.fullname" . }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "accel-container-toolkit.labels" . | nindent 4 }}
rules:
  # The label, the start-up taints, and the nodes that a removal has skipped.
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "accel-container-toolkit.labels" . | nindent 4 }}
rules:
  # Taking turns.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, delete]}
  # The test container, and why it failed.
  - {apiGroups: [""], resources: [pods], verbs: [create, get, delete]}
  - {apiGroups: [""], resources: [events], verbs: [list]}
  # The removal.
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets], resourceNames: [{{ $name }}], verbs: [get, patch]}
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- if eq $kind "Role" }}
  namespace: {{ $.Release.Namespace }}
  {{- end }}
  labels:
    {{- include "accel-container-toolkit.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "accel-container-toolkit.serviceAccountName" $ }}, namespace: {{ $.Release.Namespace }}}
{{- end }}
{{- end }}
