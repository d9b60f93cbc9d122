# A model that you serve yourself, with no key. No price list knows it, so the variant gives the price.
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata: {name: opencode-qwen}
spec:
  agent: {name: opencode, version: 1.19.5}
  model:
    name: vllm/Qwen/Qwen3-Coder-30B-A3B-Instruct
    baseUrl: http://vllm.models.svc:8000/v1
    price: {input: 0, output: 0}
