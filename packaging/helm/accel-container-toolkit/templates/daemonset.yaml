apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "accel-container-toolkit.fullname" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "accel-container-toolkit.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "accel-container-toolkit.selectorLabels" . | nindent 6 }}
      app.kubernetes.io/component: installer
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      # A node that is down counts against any lower limit, and would block the rollout. Leases pace the nodes instead.
      maxUnavailable: 100%
  template:
    metadata:
      labels:
        {{- include "accel-container-toolkit.labels" . | nindent 8 }}
        app.kubernetes.io/component: installer
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "accel-container-toolkit.podSpec" . | nindent 6 }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ include "accel-container-toolkit.affinity" . }}
      tolerations:
        {{- range .Values.tolerations }}
        - {{ toJson . }}
        {{- end }}
        {{- range .Values.startupTaints }}
        - {key: {{ quote . }}, operator: Exists}
        {{- end }}
        {{- if .Values.includeControlPlane }}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node-role.kubernetes.io/master, operator: Exists}
        {{- end }}
      containers:
        - name: installer
          {{- include "accel-container-toolkit.image" . | nindent 10 }}
          securityContext:
            privileged: true
          env:
            {{- include "accel-container-toolkit.clusterVariables" . | nindent 12 }}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: ACTION, value: install}
            - {name: DISTRIBUTION, value: {{ .Values.distribution | quote }}}
            - {name: ENGINE_CONFIG, value: {{ .Values.engineConfig | quote }}}
            - {name: INSTALL_DIR, value: {{ .Values.installDir | quote }}}
            - {name: SET_AS_DEFAULT, value: {{ .Values.setAsDefault | quote }}}
            - {name: REPLACE, value: {{ .Values.replace | quote }}}
            - {name: STARTUP_TAINTS, value: {{ join " " .Values.startupTaints | quote }}}
            - {name: CHECK_SECONDS, value: {{ .Values.testTimeoutSeconds | int | quote }}}
            - name: SETTINGS
              {{- /* kubelet reads $$ as one dollar sign, and expands nothing after it. */}}
              value: {{ include "accel-container-toolkit.settings" . | trim | replace "$" "$$" | quote }}
          # The pod is ready when its node is done.
          readinessProbe:
            exec:
              command: [test, -e, /tmp/done]
            periodSeconds: 5
          resources: {{ toJson .Values.resources }}
