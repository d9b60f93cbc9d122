{{- $settings := include "proctor.settings" . | fromYaml }}
{{- $env := include "proctor.env" . | fromJson }}
{{- with $settings.storeIdentity }}
{{- $_ := set $env "AWS_ROLE_ARN" .roleArn }}
{{- $_ := set $env "AWS_WEB_IDENTITY_TOKEN_FILE" "/var/run/proctor/identity/token" }}
{{- with .stsEndpoint }}{{ $_ := set $env "AWS_ENDPOINT_URL_STS" . }}{{ end }}
{{- end }}
{{- $pod := .Values.operator.pod | default dict }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "proctor.labels" . | nindent 4 }}
spec:
  replicas: 1
  # Attempts do not need the operator, so a short gap is better than two operators at once.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "proctor.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{ merge (include "proctor.labels" . | fromYaml) ($pod.labels | default dict) | toJson }}
      {{- with $pod.annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: 5
      {{- include "proctor.podSpec" . | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ $settings.image | quote }}
          command: [python, -m, proctor_operator]
          env:
            - name: PROCTOR_SETTINGS
              value: {{ toJson $settings | replace "$" "$$" | quote }}
            {{- range $name, $value := $env }}
            - name: {{ $name }}
              value: {{ $value | replace "$" "$$" | quote }}
            {{- end }}
            {{- with $secret := $settings.storeSecret }}
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ $secret | quote }}, key: {{ . }}}
            {{- end }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
          resources: {{ include "proctor.resources" (list . .Values.operator.resources) }}
          securityContext: {{- include "proctor.lockedDown" . | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
      {{- if or $settings.caConfigMap $settings.storeIdentity }}
          volumeMounts:
            {{- if $settings.caConfigMap }}
            - {name: ca, mountPath: /var/run/proctor/ca}
            {{- end }}
            {{- if $settings.storeIdentity }}
            - {name: identity, mountPath: /var/run/proctor/identity}
            {{- end }}
      volumes:
        {{- with $settings.caConfigMap }}
        - name: ca
          configMap: {name: {{ . | quote }}}
        {{- end }}
        {{- with $settings.storeIdentity }}
        - name: identity
          projected:
            sources:
              - serviceAccountToken: {path: token, audience: {{ .audience | quote }}}
        {{- end }}
      {{- end }}
