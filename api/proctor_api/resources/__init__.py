"""The custom resources, from which the CRDs are generated."""

GROUP = "evals.proctor.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
