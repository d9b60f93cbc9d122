{{- define "proctor.selector" -}}
app.kubernetes.io/name: proctor
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "proctor.labels" -}}
{{ include "proctor.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "proctor.image" -}}
{{- $repository := required "Set image.repository to where you pushed Proctor's image." .Values.image.repository }}
{{- if .Values.image.digest }}
{{- printf "%s@%s" $repository .Values.image.digest }}
{{- else }}
{{- printf "%s:%v" $repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- end }}
{{- end }}

{{/* The served namespaces, as a list. */}}
{{- define "proctor.namespaces" -}}
{{- .Values.watchNamespaces | default (list .Release.Namespace) | uniq | toJson }}
{{- end }}

{{/* Where the bucket is and how it is opened, as a map. */}}
{{- define "proctor.store" -}}
{{- $store := .Values.store }}
{{- $role := $store.webIdentity.roleArn }}
{{- if and $role $store.secretName }}
{{- fail "Set store.secretName or store.webIdentity.roleArn, not both." }}
{{- end }}
{{- if $store.bundled.enabled }}
{{- if or $store.endpoint $role }}
{{- fail "store.bundled.enabled takes the place of an outside store. Turn it off, or unset store.endpoint and store.webIdentity." }}
{{- end }}
bucket: {{ $store.bucket | default "proctor" | quote }}
endpoint: http://{{ include "proctor.storeName" . }}.{{ .Release.Namespace }}.svc:8333
region: {{ $store.region | default "us-east-1" | quote }}
secretName: {{ $store.secretName | default (printf "%s-keys" (include "proctor.storeName" .)) | quote }}
{{- else }}
bucket: {{ required "Set store.bucket to the S3 bucket that Proctor may use, or store.bundled.enabled=true to try it out." ($store.bucket | default nil) | quote }}
endpoint: {{ $store.endpoint | default "" | quote }}
region: {{ $store.region | default "" | quote }}
secretName: {{ $store.secretName | default "" | quote }}
{{- end }}
{{- end }}

{{- define "proctor.storeName" -}}
{{ .Release.Name }}-store
{{- end }}

{{/* Not the operator's labels, by which its Deployment and its Service select. */}}
{{- define "proctor.storeSelector" -}}
app.kubernetes.io/name: proctor-store
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* What the specs of the operator's Pod and the bundled store's have in common. */}}
{{- define "proctor.podSpec" -}}
enableServiceLinks: false
{{- with pick (.Values.operator.pod | default dict) "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{ toYaml . }}
{{- end }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Unless it is set, only a release that has other ClusterRoles gets this one: its owner may create them. */}}
{{- define "proctor.readNodes" -}}
{{ kindIs "bool" .Values.readNodes | ternary .Values.readNodes (and .Values.crds.install .Values.crds.userRoles) }}
{{- end }}

{{/* The resources of one of the chart's own containers, with a CPU limit if a quota demands one and nothing gives it. */}}
{{- define "proctor.resources" -}}
{{- $root := first . }}
{{- $resources := last . | default dict | deepCopy }}
{{- $lacks := false }}
{{- range (lookup "v1" "ResourceQuota" $root.Release.Namespace "").items }}
{{- if dig "spec" "hard" "limits.cpu" "" . }}{{ $lacks = true }}{{ end }}
{{- end }}
{{- range (lookup "v1" "LimitRange" $root.Release.Namespace "").items }}
{{- range .spec.limits }}{{ if dig "default" "cpu" "" . }}{{ $lacks = false }}{{ end }}{{ end }}
{{- end }}
{{- if $lacks }}{{ $resources = merge $resources (dict "limits" (dict "cpu" "1")) }}{{ end }}
{{- toJson $resources }}
{{- end }}

{{- define "proctor.lockedDown" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* The variables of every container that runs Proctor's image, as a map. */}}
{{- define "proctor.env" -}}
{{- $env := dict }}
{{- $given := dict "HTTP_PROXY" .Values.proxy.http "HTTPS_PROXY" .Values.proxy.https "NO_PROXY" .Values.proxy.noProxy }}
{{- range $name, $value := $given }}
{{- if $value }}{{ $_ := set $env $name $value }}{{ $_ := set $env (lower $name) $value }}{{ end }}
{{- end }}
{{- with .Values.packages.npmRegistry }}{{ $_ := set $env "NPM_CONFIG_REGISTRY" . }}{{ end }}
{{- with .Values.packages.pypiIndex }}{{ $_ := set $env "PIP_INDEX_URL" . }}{{ end }}
{{- with .Values.registry.addresses }}{{ $_ := set $env "PROCTOR_REGISTRY_ADDRESSES" (toJson .) }}{{ end }}
{{- if .Values.caConfigMap }}
{{- range list "SSL_CERT_FILE" "AWS_CA_BUNDLE" "GIT_SSL_CAINFO" "NODE_EXTRA_CA_CERTS" "PIP_CERT" }}
{{- $_ := set $env . "/var/run/proctor/ca/ca.crt" }}
{{- end }}
{{- end }}
{{- toJson $env }}
{{- end }}

{{/* What proctor_operator.settings reads. */}}
{{- define "proctor.settings" -}}
namespace: {{ .Release.Namespace | quote }}
watchNamespaces: {{ .Values.watchNamespaces | default list | toJson }}
image: {{ include "proctor.image" . | quote }}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
{{- $store := include "proctor.store" . | fromYaml }}
store: {{ pick $store "bucket" "endpoint" "region" | toJson }}
storeSecret: {{ $store.secretName | quote }}
{{- if .Values.store.webIdentity.roleArn }}
storeIdentity: {{ merge (dict) .Values.store.webIdentity (dict "audience" "sts.amazonaws.com") | toJson }}
{{- end }}
runnerServiceAccount: {{ .Release.Name }}-runner
scorerServiceAccount: {{ .Release.Name }}-scorer
imageRewrites: {{ toJson .Values.imageRewrites }}
insecureRegistries: {{ toJson .Values.registry.insecure }}
builds: {{ toJson .Values.builds }}
readNodes: {{ include "proctor.readNodes" . }}
wall: {{ toJson .Values.wall }}
sandbox: {{ toJson .Values.sandbox }}
{{- range $flag, $addresses := dict "useProxy" (list .Values.proxy.http .Values.proxy.https) "usePackages" (values .Values.packages) }}
{{- if and (get $.Values.sandbox $flag) (regexMatch "(^| |//)[^/ ]*@" (join " " $addresses)) }}
{{- fail (printf "sandbox.%s would show agents the login in an address. Use one that needs none, or turn it off." $flag) }}
{{- end }}
{{- end }}
podDefaults: {{ .Values.podDefaults | default dict | toJson }}
runnerResources: {{ toJson .Values.runner.resources }}
jobResources: {{ toJson .Values.jobs.resources }}
env: {{ include "proctor.env" . }}
caConfigMap: {{ .Values.caConfigMap | quote }}
{{- end }}
