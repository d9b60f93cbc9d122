{{- $operator := .Release.Name }}
{{- $scorer := printf "%s-scorer" $operator }}
{{- /* This account has no role: attempts and the prepare, kit and build Jobs never call the API server. */}}
{{- $runner := printf "%s-runner" $operator }}

{{- $accounts := list (list $operator .Release.Namespace) }}
{{- range $namespace := include "proctor.namespaces" . | fromJsonArray }}
{{- $accounts = concat $accounts (list (list $scorer $namespace) (list $runner $namespace)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $operator | quote }}
  namespace: {{ $namespace | quote }}
  labels: {{- include "proctor.labels" $ | nindent 4 }}
rules:
  - apiGroups: [evals.proctor.dev]
    resources: [benchmarksuites, agentvariants, evalruns, evalschedules]
    verbs: [get, list, watch]
  - apiGroups: [evals.proctor.dev]
    resources: [benchmarksuites/status, agentvariants/status, evalruns/status, evalschedules/status]
    verbs: [patch]
  # A schedule's runs. The operator can change no spec.
  - apiGroups: [evals.proctor.dev]
    resources: [evalruns]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  # To give Pods requests and limits that the namespace admits.
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, delete]
  # For the names of the runner's pull Secrets.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [proctor-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $scorer }}
  namespace: {{ $namespace | quote }}
  labels: {{- include "proctor.labels" $ | nindent 4 }}
rules:
  - apiGroups: [evals.proctor.dev]
    resources: [evalruns/status]
    verbs: [patch]
{{- range $name, $home := dict $operator $.Release.Namespace $scorer $namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name | quote }}
  namespace: {{ $namespace | quote }}
  labels: {{- include "proctor.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name | quote }}, namespace: {{ $home | quote }}}
{{- end }}
{{- end }}

{{- range $accounts }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ first . | quote }}
  namespace: {{ last . | quote }}
  labels: {{- include "proctor.labels" $ | nindent 4 }}
  {{- with $.Values.serviceAccounts.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
automountServiceAccountToken: false
{{- end }}
