# kubectl create secret generic openai --from-literal=api-key=...
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata: {name: codex-default}
spec:
  agent: {name: codex, version: latest}
  model:
    name: openai/gpt-5.4
    apiKeySecretRef: {name: openai, key: api-key}
  maxConcurrency: 50
