# The image that the repository's Dockerfile builds. A digest takes the place of the tag.
image:
  repository: ""
  tag: ""
  digest: ""
# Names of Secrets, for this image and the tasks'. ECR, Artifact Registry and ACR need none if the runner's service
# account has a cloud identity that may read there.
imagePullSecrets: []

# The namespaces to serve, if not just the release's own. They must exist, each with the Secrets and the ConfigMap that
# these values name.
watchNamespaces: []

# The bucket for tasks, evidence and results. Its server must honour If-None-Match on writes.
store:
  bucket: ""
  # Empty for AWS.
  endpoint: ""
  region: ""
  # A Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  secretName: ""
  # Instead of a Secret: a role that trusts the release's three service accounts. Only Proctor's containers get a token.
  webIdentity:
    roleArn: ""
    audience: sts.amazonaws.com
    # Empty for AWS.
    stsEndpoint: ""
  # Instead of an outside bucket, for trying out: one SeaweedFS Pod. Uninstalling keeps its volume.
  bundled:
    enabled: false
    image: docker.io/chrislusf/seaweedfs:4.18
    size: 20Gi
    # Empty for the cluster's default.
    storageClassName: ""
    resources:
      requests: {cpu: 50m, memory: 256Mi}
      limits: {memory: 2Gi}

serviceAccounts:
  # For all three: the operator's, the runner's and the scorer's.
  annotations: {}

crds:
  # Leave this on for exactly one release in a cluster. Uninstalling keeps the CRDs.
  install: true
  # With the CRDs: lets Kubernetes' roles view, edit and admin cover Proctor's resources.
  userRoles: true

# Lets the operator list nodes and Service ranges, through a ClusterRole. It then closes the cluster's public addresses
# to sandboxes, and sends Pods to nodes whose architecture fits their images. If null, it is on where both
# crds.install and crds.userRoles are.
readNodes: null

# For attempt Pods and all Jobs, as an EvalRun's spec.pod: nodeSelector, tolerations, affinity, priorityClassName,
# runtimeClassName, imagePullSecrets, labels and annotations. Maps are merged, lists are joined, and a run's own wins.
podDefaults: {}

# Maps images to a mirror, after a suite's own list: [{from: docker.io, to: mirror.example.com/docker}]
imageRewrites: []
registry:
  # host:port of registries that speak plain HTTP.
  insecure: []
  # Where Pods reach a registry that nodes know by another name, as on kind: {"localhost:5001": "kind-registry:5000"}
  addresses: {}

# For tasks that have a Dockerfile and no image.
builds:
  # Where their images go, each under its own tag: registry.example.com/proctor/tasks. If empty, such tasks are refused.
  repository: ""
  # A docker-registry Secret that may push and pull there. Without one, the pull Secrets and the cloud identity are tried.
  secretName: ""
  parallelism: 3
  # Gives the builder SYS_ADMIN, for nodes that do not let it make a user namespace, such as Bottlerocket's.
  sysAdmin: false
  # With wall.enabled: closes private and cloud metadata addresses to a Dockerfile's steps, except the proxies, the
  # package indexes and wall.allowedCidrs.
  wall: true
  # As an EvalRun's spec.pod: nodeSelector, tolerations, runtimeClassName and so on.
  pod: {}
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 8Gi}

wall:
  # The wall needs NET_ADMIN in the runner. Without it, tasks that restrict the network are refused, and the others
  # can reach whatever the cluster's own policies let a Pod reach.
  enabled: true
  # Private ranges are always closed to sandboxes, and so is what readNodes finds. Add any others of the cluster's.
  deniedCidrs: []
  # Closed ranges that count as outside all the same, such as a package mirror's.
  allowedCidrs: []

# A second wall, where the cluster enforces NetworkPolicies. Nothing connects to attempts and Jobs, and they reach only
# DNS, public addresses, wall.allowedCidrs, the bundled store and the rules below.
networkPolicy:
  enabled: false
  # Egress rules for a private store, registry, proxy or model server:
  # [{to: [{ipBlock: {cidr: 10.1.2.3/32}}], ports: [{port: 9000}]}]
  egress: []
  # The scorer Job may use these ports of any address, since a policy cannot name the API server.
  apiServerPorts: [443, 6443]
  # The peers that may scrape the operator. If empty, all may.
  metricsFrom: []

sandbox:
  # What a task's compose file may add: any of IPC_LOCK, IPC_OWNER, SYS_NICE, SYS_PTRACE and SYS_RESOURCE.
  allowedCapabilities: []
  gpus:
    resource: nvidia.com/gpu
    # The node label that tells the type, and its values for each name in a task's gpu_types:
    # {H100: [NVIDIA-H100-80GB-HBM3, NVIDIA-H100-PCIe]}
    typeLabel: nvidia.com/gpu.product
    types: {}
  # Two safe sysctls let any user ping and listen on a low port, as under Docker. Turn them off only where a policy
  # forbids all sysctls, since a task that needs either then fails. It also holds for runs that have begun.
  sysctls: true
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

monitoring:
  # These two need the Prometheus Operator's CRDs. The labels are those that your Prometheus selects by.
  serviceMonitor: {enabled: false, interval: 30s, labels: {}}
  prometheusRule: {enabled: false, labels: {}}
  # A ConfigMap for Grafana's sidecar.
  dashboard: {enabled: false, labels: {grafana_dashboard: "1"}}

operator:
  # For the operator's Pod and the bundled store's: nodeSelector, tolerations, affinity, priorityClassName, labels and
  # annotations.
  pod: {}
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 1Gi}
runner:
  resources:
    requests: {cpu: 50m, memory: 128Mi, ephemeral-storage: 64Mi}
    # A disk limit is left out, since the kubelet would hold the whole Pod to it.
    limits: {memory: 1Gi}
jobs:
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 2Gi}
