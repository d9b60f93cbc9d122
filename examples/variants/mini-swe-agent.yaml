apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata: {name: mini-swe-agent-capped}
spec:
  agent: {name: mini-swe-agent, version: 2.4.6}
  model:
    name: anthropic/claude-sonnet-5
    apiKeySecretRef: {name: anthropic, key: api-key}
  maxCostUsd: 3
