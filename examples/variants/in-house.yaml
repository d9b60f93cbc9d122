# The image holds /agent/bin/acme-agent. The sandbox has it as /proctor/kit/bin/acme-agent, on the command's PATH.
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata: {name: acme-agent}
spec:
  agent:
    name: command
    image: registry.example.com/acme/agent:main
    imagePullSecrets: [{name: acme-registry}]
    command: acme-agent --model "$PROCTOR_MODEL" --task-file "$PROCTOR_INSTRUCTION_FILE"
  model:
    name: openai/gpt-5.4
    apiKeySecretRef: {name: openai, key: api-key}
