{{- define "proctor.selector" -}}
app.kubernetes.io/name: proctor
app.kubernetes.io/instance: {{ .Release.Name }}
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

{{/* The variables of every container that runs Proctor's image, as a map. */}}
{{- define "proctor.env" -}}
{{- $env := dict }}
{{- $given := dict "HTTP_PROXY" .Values.proxy.http "HTTPS_PROXY" .Values.proxy.https "NO_PROXY" .Values.proxy.noProxy }}
{{- range $name, $value := $given }}
{{- if $value }}{{ $_ := set $env $name $value }}{{ $_ := set $env (lower $name) $value }}{{ end }}
{{- end }}
{{- with .Values.packages.npmRegistry }}{{ $_ := set $env "NPM_CONFIG_REGISTRY" . }}{{ end }}
{{- with .Values.packages.pypiIndex }}{{ $_ := set $env "PIP_INDEX_URL" . }}{{ end }}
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
image: {{ include "proctor.image" . | quote }}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
store:
  bucket: {{ required "Set store.bucket to the S3 bucket that Proctor may use." .Values.store.bucket | quote }}
  endpoint: {{ .Values.store.endpoint | quote }}
  region: {{ .Values.store.region | quote }}
storeSecret: {{ .Values.store.secretName | quote }}
runnerServiceAccount: {{ .Release.Name }}-runner
scorerServiceAccount: {{ .Release.Name }}-scorer
imageRewrites: {{ toJson .Values.imageRewrites }}
insecureRegistries: {{ toJson .Values.registry.insecure }}
builds: {{ toJson .Values.builds }}
wall: {{ toJson .Values.wall }}
sandbox: {{ toJson .Values.sandbox }}
{{- range $flag, $addresses := dict "useProxy" (list .Values.proxy.http .Values.proxy.https) "usePackages" (values .Values.packages) }}
{{- if and (get $.Values.sandbox $flag) (regexMatch "(^| |//)[^/ ]*@" (join " " $addresses)) }}
{{- fail (printf "sandbox.%s would show agents the login in an address. Use one that needs none, or turn it off." $flag) }}
{{- end }}
{{- end }}
runnerResources: {{ toJson .Values.runner.resources }}
jobResources: {{ toJson .Values.jobs.resources }}
env: {{ include "proctor.env" . }}
caConfigMap: {{ .Values.caConfigMap | quote }}
{{- end }}
