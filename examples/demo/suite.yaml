apiVersion: evals.proctor.dev/v1alpha1
kind: BenchmarkSuite
metadata:
  name: demo
spec:
  attemptsPerTask: 3
  benchmarks:
    - name: change
      source: {s3: {prefix: sources/demo/change}}
      expectedTasks: 2
    - name: terminal
      source: {s3: {prefix: sources/demo/terminal}}
      expectedTasks: 3
    - name: question
      source: {s3: {prefix: sources/demo/question}}
      expectedTasks: 1
