# kubectl create secret generic anthropic --from-literal=api-key=...
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata: {name: claude-code-sonnet-high}
spec:
  agent:
    name: claude-code
    version: 2.1.358
    settings: {reasoning_effort: high}
  model:
    name: anthropic/claude-sonnet-5
    apiKeySecretRef: {name: anthropic, key: api-key}
