# Does a CLAUDE.md help? Run this beside claude-code.yaml, from which it differs only in that file.
apiVersion: v1
kind: ConfigMap
metadata: {name: house-rules}
data:
  rules.md: |
    Read the tests before the code. Run them before you finish.
---
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata: {name: claude-code-house-rules}
spec:
  agent:
    name: claude-code
    version: 2.1.358
    settings: {reasoning_effort: high}
  model:
    name: anthropic/claude-sonnet-5
    apiKeySecretRef: {name: anthropic, key: api-key}
  files:
    # Claude Code's user-level file. In the working directory it would become part of the agent's patch.
    - path: /logs/agent/sessions/CLAUDE.md
      configMapKeyRef: {name: house-rules, key: rules.md}
