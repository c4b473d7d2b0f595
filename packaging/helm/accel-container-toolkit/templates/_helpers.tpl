{{- define "accel-container-toolkit.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Short enough for the suffixes that the templates add. */}}
{{- define "accel-container-toolkit.fullname" -}}
{{- $name := include "accel-container-toolkit.name" . }}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- default $joined .Values.fullnameOverride | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "accel-container-toolkit.selectorLabels" -}}
app.kubernetes.io/name: {{ include "accel-container-toolkit.name" . }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "accel-container-toolkit.labels" -}}
{{ include "accel-container-toolkit.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "accel-container-toolkit.serviceAccountName" -}}
{{- default (ternary (include "accel-container-toolkit.fullname" .) "default" .Values.serviceAccount.create) .Values.serviceAccount.name }}
{{- end }}

{{- define "accel-container-toolkit.image" -}}
image: {{ printf "%s:%v" .Values.image.repository (default .Chart.AppVersion .Values.image.tag) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* As TOML, in which a JSON value is valid too. toToml would write a values file's 2 as 2.0. */}}
{{- define "accel-container-toolkit.settings" -}}
{{- range $name, $table := .Values.settings }}
{{- if kindIs "map" $table }}
{{- range $key, $value := $table }}
{{ toJson $name }}.{{ toJson $key }} = {{ toJson $value }}
{{- end }}
{{- else }}
{{ toJson $name }} = {{ toJson $table }}
{{- end }}
{{- end }}
{{- end }}

{{/* The user's affinity. Unless the control plane is included, each of its terms also keeps off that. */}}
{{- define "accel-container-toolkit.affinity" -}}
{{- $affinity := deepCopy (default dict .Values.affinity) }}
{{- if not .Values.includeControlPlane }}
{{- $required := "requiredDuringSchedulingIgnoredDuringExecution" }}
{{- $terms := dig "nodeAffinity" $required "nodeSelectorTerms" (list (dict)) $affinity }}
{{- range $term := $terms }}
{{- range list "control-plane" "master" }}
{{- $expression := dict "key" (print "node-role.kubernetes.io/" .) "operator" "DoesNotExist" }}
{{- $_ := set $term "matchExpressions" (append (default list $term.matchExpressions) $expression) }}
{{- end }}
{{- end }}
{{- $affinity = merge $affinity (dict "nodeAffinity" (dict $required (dict "nodeSelectorTerms" $terms))) }}
{{- end }}
{{- toJson $affinity }}
{{- end }}

{{/* What the installer's pods and the removal's pod share. They enter the mount namespace of the node's first process. */}}
{{- define "accel-container-toolkit.podSpec" -}}
serviceAccountName: {{ include "accel-container-toolkit.serviceAccountName" . }}
hostPID: true
hostNetwork: true
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
priorityClassName: {{ .Values.priorityClassName | quote }}
{{- end }}

{{- define "accel-container-toolkit.clusterVariables" -}}
- {name: RELEASE, value: {{ include "accel-container-toolkit.fullname" . | quote }}}
- {name: NAMESPACE, value: {{ .Release.Namespace | quote }}}
- {name: READY_LABEL, value: {{ .Values.readyLabel | quote }}}
- {name: NODES_AT_ONCE, value: {{ .Values.nodesAtOnce | int | quote }}}
{{- end }}
