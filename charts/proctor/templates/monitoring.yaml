{{- $monitoring := .Values.monitoring }}
{{- $labels := include "proctor.labels" . | fromYaml }}
{{- $metrics := dict "app.kubernetes.io/component" "metrics" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) $metrics $labels | toYaml | nindent 4 }}
spec:
  # Headless, so that each scrape goes to one known operator.
  clusterIP: None
  selector: {{- include "proctor.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- if $monitoring.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) ($monitoring.serviceMonitor.labels | default dict) $labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "proctor.selector" . | fromYaml | merge (dict) $metrics | toYaml | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ $monitoring.serviceMonitor.interval | default "30s" | quote }}
      # Or a run's namespace would be replaced by the operator's.
      honorLabels: true
{{- end }}
{{- if $monitoring.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) ($monitoring.prometheusRule.labels | default dict) $labels | toYaml | nindent 4 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) ($monitoring.dashboard.labels | default (dict "grafana_dashboard" "1")) $labels | toYaml | nindent 4 }}
data:
  proctor.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
