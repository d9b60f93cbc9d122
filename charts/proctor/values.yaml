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

# For tasks that have a Dockerfile and no image.
builds:
  # Where their images go, each under its own tag: registry.example.com/proctor/tasks. If empty, such tasks are refused.
  repository: ""
  # A docker-registry Secret that may push and pull there.
  secretName: ""
  parallelism: 3
  # Gives the builder SYS_ADMIN, for nodes that do not let it make a user namespace.
  sysAdmin: false
  # As an EvalRun's spec.pod: nodeSelector, tolerations, runtimeClassName and so on.
  pod: {}
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 8Gi}

wall:
  # The wall needs NET_ADMIN in the runner. Without it, tasks that restrict the network are refused, and the others
  # can reach whatever the cluster's own policies let a Pod reach.
  enabled: true
  # Private ranges are always closed to sandboxes. Add the cluster's own here if they are public ones.
  deniedCidrs: []
  # Closed ranges that count as outside all the same, such as a package mirror's.
  allowedCidrs: []

sandbox:
  # What a task's compose file may add: any of IPC_LOCK, IPC_OWNER, SYS_NICE, SYS_PTRACE and SYS_RESOURCE.
  allowedCapabilities: []
  gpus:
    resource: nvidia.com/gpu
    # The node label that tells the type, and its values for each name in a task's gpu_types:
    # {H100: [NVIDIA-H100-80GB-HBM3, NVIDIA-H100-PCIe]}
    typeLabel: nvidia.com/gpu.product
    types: {}
  # Pass the settings below on to sandboxes. A private proxy or index must be in wall.allowedCidrs as well.
  useProxy: false
  useCaConfigMap: false
  usePackages: false

# For closed networks. These reach Proctor's own containers, and sandboxes only as set above.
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
