# After Artificial Analysis's Coding Agent Index 1.1. Proctor is not affiliated with them, and its figures are not theirs.
# 321 tasks. DeepSWE takes the place of SWE-Bench-Pro-Hard-AA.
# Checked: the DeepSWE and SWE-Atlas commits and their task counts, in copies of those repositories.
# Not checked: Terminal-Bench's commit, count and five exclusions, which come from third parties' notes.
apiVersion: evals.proctor.dev/v1alpha1
kind: BenchmarkSuite
metadata:
  name: coding-agent-index-v1.1
spec:
  attemptsPerTask: 3
  benchmarks:
    - name: deepswe
      source:
        git:
          url: https://github.com/datacurve-ai/deep-swe
          ref: c33fa70e68d11d85f9e58abcd5d78643705e916e # v1.0
          path: tasks
      expectedTasks: 113
      scoring: {rule: Binary}
    - name: terminal-bench
      source:
        git:
          url: https://github.com/laude-institute/terminal-bench-2
          ref: 69671fbaac6d67a7ef0dfec016cc38a64ef7a77c # 2.0
      expectedTasks: 84
      exclude:
        - {task: feal-linear-cryptanalysis, reason: Not part of the index.}
        - {task: filter-js-from-html, reason: Not part of the index.}
        - {task: gpt2-codegolf, reason: Not part of the index.}
        - {task: make-doom-for-mips, reason: Not part of the index.}
        - {task: write-compressor, reason: Not part of the index.}
      scoring: {rule: Binary}
    - name: swe-atlas-qna
      source:
        git:
          url: https://github.com/scaleapi/SWE-Atlas
          ref: 49e4af3b6c803dd54a1cd60ead703aac25de4e21
          path: data/qa
      expectedTasks: 124
      scoring: {rule: RubricMean}
      verifier:
        model:
          name: anthropic/claude-opus-4-5-20251101
          # The tasks' verifier speaks Chat Completions.
          protocol: OpenAI
          baseUrl: https://api.anthropic.com/v1
          apiKeySecretRef: {name: anthropic, key: api-key}
        env: {EVAL_MODEL: claude-opus-4-5-20251101}
