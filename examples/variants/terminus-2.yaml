# Terminus 2 is part of Harbor, so it has no version here. It installs tmux unless the task's image has it.
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata: {name: terminus-2-sonnet}
spec:
  agent: {name: terminus-2}
  model:
    name: anthropic/claude-sonnet-5
    apiKeySecretRef: {name: anthropic, key: api-key}
