# kubectl create secret generic gemini --from-literal=api-key=...
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata: {name: gemini-cli-pro}
spec:
  agent: {name: gemini-cli, version: 0.72.0}
  model:
    name: google/gemini-2.5-pro
    apiKeySecretRef: {name: gemini, key: api-key}
