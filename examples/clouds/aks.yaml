# Chart values for Azure Kubernetes Service, with ACR and Cloudflare R2. Read from their docs, and not tried.
# They assume the release proctor in the namespace evals. After installing, run `proctor doctor -n evals`.
# The cluster needs --enable-oidc-issuer, --enable-workload-identity and --attach-acr.
image:
  repository: myregistry.azurecr.io/proctor

# Blob Storage does not speak S3, so the bucket is elsewhere. One at AWS would do too, with webIdentity as in eks.yaml.
store:
  bucket: my-evals
  endpoint: https://0123456789abcdef0123456789abcdef.r2.cloudflarestorage.com
  region: auto
  # The keys of an R2 token with Object Read & Write.
  secretName: proctor-store

serviceAccounts:
  # A managed identity with AcrPush, and a federated credential for system:serviceaccount:evals:proctor-runner.
  # Pinning alone needs only AcrPull.
  annotations: {azure.workload.identity/client-id: 00000000-0000-0000-0000-000000000000}

builds:
  repository: myregistry.azurecr.io/proctor-tasks
  # Turn it on if the doctor's build fails, as is likely on Ubuntu 24.04, which restricts user namespaces.
  sysAdmin: false

podDefaults:
  # Proctor tells the identity's webhook to pass over the sandboxes.
  labels: {azure.workload.identity/use: "true"}
  # Most public benchmarks have only amd64 images. Set podMaxPids in the pool's kubelet configuration.
  nodeSelector: {kubernetes.io/arch: amd64, kubernetes.io/os: linux}
