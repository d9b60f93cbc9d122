apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "proctor.labels" . | nindent 4 }}
spec:
  replicas: 1
  # Attempts do not need the operator, so a short gap is better than two operators at once.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "proctor.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "proctor.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      terminationGracePeriodSeconds: 5
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "proctor.image" . | quote }}
          command: [python, -m, proctor_operator]
          env:
            - name: PROCTOR_SETTINGS
              value: {{ include "proctor.settings" . | fromYaml | toJson | replace "$" "$$" | quote }}
            {{- range $name, $value := include "proctor.env" . | fromJson }}
            - name: {{ $name }}
              value: {{ $value | replace "$" "$$" | quote }}
            {{- end }}
            {{- with $secret := .Values.store.secretName }}
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ $secret | quote }}, key: {{ . }}}
            {{- end }}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: 8080}
            periodSeconds: 1
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
            periodSeconds: 20
            timeoutSeconds: 10
          resources: {{- toYaml .Values.operator.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- with .Values.caConfigMap }}
          volumeMounts:
            - {name: ca, mountPath: /var/run/proctor/ca}
      volumes:
        - name: ca
          configMap: {name: {{ . | quote }}}
          {{- end }}
