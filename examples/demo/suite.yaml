apiVersion: evals.proctor.dev/v1alpha1
kind: BenchmarkSuite
metadata:
  name: demo
spec:
  # A scripted model answers alike each time, so repeats would tell nothing.
  attemptsPerTask: 1
  benchmarks:
    # Its tests run the agent's code, so they can be fooled, and a judge reads every pass.
    - name: change
      source: {s3: {prefix: sources/demo/change}}
      expectedTasks: 5
      review: {agentVariant: judge}
    - name: question
      source: {s3: {prefix: sources/demo/question}}
      expectedTasks: 9
      weight: 2
