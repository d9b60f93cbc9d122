{{- $name := .Release.Name }}
{{- range list $name (printf "%s-scorer" $name) (printf "%s-runner" $name) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ . }}
  labels: {{- include "proctor.labels" $ | nindent 4 }}
automountServiceAccountToken: false
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  labels: {{- include "proctor.labels" . | nindent 4 }}
rules:
  - apiGroups: [evals.proctor.dev]
    resources: [benchmarksuites, agentvariants, evalruns]
    verbs: [get, list, watch]
  - apiGroups: [evals.proctor.dev]
    resources: [benchmarksuites/status, agentvariants/status, evalruns/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-scorer
  labels: {{- include "proctor.labels" . | nindent 4 }}
rules:
  - apiGroups: [evals.proctor.dev]
    resources: [evalruns/status]
    verbs: [patch]
{{- /* The runner's account has no role: attempts, prepare Jobs and kit Jobs never call the API server. */}}
{{- range list $name (printf "%s-scorer" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ . }}
  labels: {{- include "proctor.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ . }}}
subjects:
  - {kind: ServiceAccount, name: {{ . }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
