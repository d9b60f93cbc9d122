{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}

{{- /* As in proctor_api.networks: clouds' metadata addresses, and where clusters put Pods, Services and nodes. */}}
{{- $closed := list "169.254.0.0/16" "168.63.129.16" "fe80::/10" "10.0.0.0/8" "172.16.0.0/12" "192.168.0.0/16" "100.64.0.0/10" "240.0.0.0/4" "fc00::/7" "34.118.224.0/20" }}
{{- $peers := list }}
{{- range $everything := list "0.0.0.0/0" "::/0" }}
{{- $except := list }}
{{- range concat $closed ($.Values.wall.deniedCidrs | default list) }}
{{- if eq (contains ":" .) (contains ":" $everything) }}{{ $except = append $except (include "proctor.cidr" .) }}{{ end }}
{{- end }}
{{- if not (has $everything $except) }}
{{- $peers = append $peers (dict "ipBlock" (dict "cidr" $everything "except" (uniq $except))) }}
{{- end }}
{{- end }}
{{- range .Values.wall.allowedCidrs }}
{{- $peers = append $peers (dict "ipBlock" (dict "cidr" (include "proctor.cidr" .))) }}
{{- end }}

{{- range $namespace := include "proctor.namespaces" . | fromJsonArray }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-work
  namespace: {{ $namespace | quote }}
  labels: {{- include "proctor.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchExpressions:
      - {key: evals.proctor.dev/role, operator: Exists}
  policyTypes: [Ingress, Egress]
  egress:
    # To any address, since a node's own DNS cache has a link-local one.
    - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
    {{- /* A rule with no peers would allow all. */}}
    {{- with $peers }}
    - to: {{ toJson . }}
    {{- end }}
    {{- if $.Values.store.bundled.enabled }}
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ $.Release.Namespace | quote }}}
          podSelector:
            matchLabels: {{- include "proctor.storeSelector" $ | nindent 14 }}
      ports: [{port: 8333}]
    {{- end }}
    {{- range $policy.egress }}
    - {{ toJson . }}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-scorer
  namespace: {{ $namespace | quote }}
  labels: {{- include "proctor.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {evals.proctor.dev/role: score}
  policyTypes: [Egress]
  egress:
    - ports:
        {{- range $policy.apiServerPorts | default (list 443 6443) }}
        - port: {{ . }}
        {{- end }}
---
# A gate's webhook is often a private one, and its Job runs nobody's code but Proctor's.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-webhook
  namespace: {{ $namespace | quote }}
  labels: {{- include "proctor.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {evals.proctor.dev/role: webhook}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
        - ipBlock: {cidr: "::/0", except: ["fe80::/10"]}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "proctor.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "proctor.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080}]
      {{- with $policy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
{{- end }}

{{- /* The wall also takes a bare address, and a policy does not. */}}
{{- define "proctor.cidr" -}}
{{ . }}{{ if not (contains "/" .) }}{{ contains ":" . | ternary "/128" "/32" }}{{ end }}
{{- end }}
