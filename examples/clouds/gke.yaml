# Chart values for Google Kubernetes Engine, with Cloud Storage and Artifact Registry. Read from their docs, and not tried.
# They assume the release proctor in the namespace evals. After installing, run `proctor doctor -n evals`.
# An Autopilot cluster needs --workload-policies=allow-net-admin for the wall.
image:
  repository: europe-west1-docker.pkg.dev/my-project/evals/proctor

store:
  bucket: my-evals
  # Proctor knows Cloud Storage by a name in googleapis.com, and then uses its own condition on writes.
  endpoint: https://storage.googleapis.com
  region: auto
  # An HMAC key (`gcloud storage hmac create`) of a service account with roles/storage.objectUser on the bucket. Its
  # access ID goes under AWS_ACCESS_KEY_ID, and its secret under AWS_SECRET_ACCESS_KEY.
  secretName: proctor-store

builds:
  # With Workload Identity on, grant roles/artifactregistry.writer there to the principal that ends in
  # my-project.svc.id.goog/subject/ns/evals/sa/proctor-runner. Pinning alone needs only the reader's role.
  repository: europe-west1-docker.pkg.dev/my-project/evals/tasks

podDefaults:
  # Most public benchmarks have only amd64 images.
  # In the pool's system configuration, set singleProcessOomKill: true and podPidsLimit under kubeletConfig.
  nodeSelector: {kubernetes.io/arch: amd64}
