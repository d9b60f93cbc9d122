# The image that the repository's Dockerfile builds. A digest takes the place of the tag.
image:
  repository: ""
  tag: ""
  digest: ""
# Names of Secrets, for this image.
imagePullSecrets: []

# The bucket for tasks, evidence and results. Its server must honour If-None-Match on writes.
store:
  bucket: ""
  # Empty for AWS.
  endpoint: ""
  region: ""
  # A Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  secretName: ""

crds:
  # Leave this on for exactly one release in a cluster. Uninstalling keeps the CRDs.
  install: true

# Maps images to a mirror, after a suite's own list: [{from: docker.io, to: mirror.example.com/docker}]
imageRewrites: []
registry:
  # host:port of registries that speak plain HTTP.
  insecure: []

wall:
  # The wall needs NET_ADMIN in the runner. Without it, tasks that restrict the network are refused, and the others
  # can reach whatever the cluster's own policies let a Pod reach.
  enabled: true
  # Private ranges are always closed to sandboxes. Add the cluster's own here if they are public ones.
  deniedCidrs: []
  # Closed ranges that count as outside all the same, such as a package mirror's.
  allowedCidrs: []

# For closed networks. These reach Proctor's own containers, not the sandboxes.
proxy:
  http: ""
  https: ""
  # List the store and the API server here.
  noProxy: ""
# A ConfigMap whose key ca.crt takes the place of the system's CA bundle.
caConfigMap: ""
packages:
  npmRegistry: ""
  pypiIndex: ""

operator:
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 1Gi}
runner:
  resources:
    requests: {cpu: 50m, memory: 128Mi, ephemeral-storage: 64Mi}
    # The kubelet holds a Pod to the sum of its containers' disk limits, so the kit and the evidence need their own.
    limits: {memory: 1Gi, ephemeral-storage: 10Gi}
jobs:
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 2Gi}
