# Bedrock cannot go through the gateway, so the credential enters the sandbox and usage comes from the trajectory.
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata: {name: claude-code-bedrock}
spec:
  agent: {name: claude-code, version: 2.1.358}
  model:
    name: bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0
    direct:
      env:
        - name: AWS_BEARER_TOKEN_BEDROCK
          secretRef: {name: bedrock, key: token}
  env: {AWS_REGION: us-east-1}
  allowedHosts: [bedrock-runtime.us-east-1.amazonaws.com]
