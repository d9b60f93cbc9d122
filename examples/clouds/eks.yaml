# Chart values for Amazon EKS, with S3 and ECR. Read from their docs, and not tried.
# They assume the release proctor in the namespace evals. After installing, run `proctor doctor -n evals`.
image:
  repository: 123456789012.dkr.ecr.eu-west-1.amazonaws.com/proctor

store:
  bucket: my-evals
  region: eu-west-1
  # The role trusts the cluster's OIDC provider for system:serviceaccount:evals:proctor, and for that with -runner and
  # -scorer. It may get, put and list in the bucket, and has AmazonEC2ContainerRegistryPowerUser for pinning and
  # building. For EKS Pod Identity, leave this out and associate the role with the three accounts.
  webIdentity:
    roleArn: arn:aws:iam::123456789012:role/proctor

builds:
  # Create it first, since by default a push to ECR makes no repository.
  repository: 123456789012.dkr.ecr.eu-west-1.amazonaws.com/proctor-tasks
  # Turn it on for Bottlerocket and EKS Auto Mode, whose nodes allow no user namespaces.
  sysAdmin: false

podDefaults:
  # Most public benchmarks have only amd64 images. Fargate cannot run attempts, since it grants no NET_ADMIN.
  # In the nodes' NodeConfig, set singleProcessOOMKill: true (from Kubernetes 1.32) and podPidsLimit under kubelet.config.
  nodeSelector: {kubernetes.io/arch: amd64}
