{{- if .Values.store.bundled.enabled }}
{{- $bundled := .Values.store.bundled }}
{{- $name := include "proctor.storeName" . }}
{{- $store := include "proctor.store" . | fromYaml }}
{{- $pod := .Values.operator.pod | default dict }}
{{- $namespaces := include "proctor.namespaces" . | fromJsonArray }}
{{- if not .Values.store.secretName }}
{{- /* New keys in an upgrade would lock running attempts out. */}}
{{- $made := dict "AWS_ACCESS_KEY_ID" (randAlphaNum 20 | b64enc) "AWS_SECRET_ACCESS_KEY" (randAlphaNum 40 | b64enc) }}
{{- $keys := (lookup "v1" "Secret" .Release.Namespace $store.secretName).data | default $made }}
{{- range append $namespaces .Release.Namespace | uniq }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $store.secretName }}
  namespace: {{ . | quote }}
  labels: {{- include "proctor.labels" $ | nindent 4 }}
data: {{ toJson $keys }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "proctor.storeSelector" . | nindent 4 }}
  # It holds the evidence.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  accessModes: [ReadWriteOnce]
  {{- with $bundled.storageClassName }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests: {storage: {{ $bundled.size | quote }}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "proctor.storeSelector" . | nindent 4 }}
spec:
  selector: {{- include "proctor.storeSelector" . | nindent 4 }}
  ports:
    - {name: s3, port: 8333}
---
# Whatever networkPolicy.enabled says: SeaweedFS has an administrative port beside this one, which asks for no keys.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "proctor.storeSelector" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "proctor.storeSelector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8333}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "proctor.storeSelector" . | nindent 4 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "proctor.storeSelector" . | nindent 6 }}
  template:
    metadata:
      labels: {{ merge (include "proctor.storeSelector" . | fromYaml) ($pod.labels | default dict) | toJson }}
      annotations: {{ merge (dict) ($pod.annotations | default dict) (dict "karpenter.sh/do-not-disrupt" "true") | toJson }}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 15
      {{- include "proctor.podSpec" . | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: store
          image: {{ $bundled.image | quote }}
          command:
            - weed
            - server
            - -dir=/data
            # Only the S3 port asks for keys, so the others stay on loopback.
            - -ip=127.0.0.1
            - -ip.bind=127.0.0.1
            - -master.telemetry=false
            # Left to its default, the parts reconnect as they start, and a race in that can keep a core busy for good.
            - -master.port.grpc=19333
            - -master.volumeSizeLimitMB=1024
            - -volume.max=1000
            - -volume.preStopSeconds=0
            - -volume.minFreeSpace=100MiB
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port=8333
            - -s3.port.iceberg=0
          workingDir: /data
          env:
            - {name: BUCKET, value: {{ $store.bucket | quote }}}
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ $store.secretName | quote }}, key: {{ . }}}
            {{- end }}
          ports:
            - {name: s3, containerPort: 8333}
          # Makes the bucket, so that the Pod is never ready without it. It then waits out the 15 s after its start in
          # which SeaweedFS holds writes up, and may fail them.
          startupProbe:
            exec:
              command:
                - sh
                - -c
                - |
                  has_bucket() { echo s3.bucket.list | weed shell | grep -qE "(^|[ >])$BUCKET[[:space:]]"; }
                  has_bucket || { echo "s3.bucket.create -name $BUCKET" | weed shell; has_bucket; } && sleep 15
            initialDelaySeconds: 3
            periodSeconds: 3
            timeoutSeconds: 60
            failureThreshold: 40
          readinessProbe:
            tcpSocket: {port: s3}
            periodSeconds: 5
          resources: {{ include "proctor.resources" (list $ $bundled.resources) }}
          securityContext: {{- include "proctor.lockedDown" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ $name }}}
        - name: tmp
          emptyDir: {}
{{- end }}
