apiVersion: evals.proctor.dev/v1alpha1
kind: EvalRun
metadata:
  name: demo-pair
  annotations:
    kubernetes.io/description: Two agents attempt all 14 tasks, and a judge reads each change that passes.
spec:
  suite: demo
  variants: [careful, thrifty]
  parallelism: 6
  # These tasks mostly wait, so six fit on two cores.
  fit: {requestMultiplier: 0.2}
---
apiVersion: evals.proctor.dev/v1alpha1
kind: EvalRun
metadata:
  name: demo
  annotations:
    kubernetes.io/description: Is either of two more agents better? Each runs only until that is known, and the first two are reused.
spec:
  suite: demo
  variants: [careful, thrifty, sly, wordy]
  reuse: {from: [demo-pair]}
  stopWhen: {question: Best}
  # Attempts that are under way when the answer comes are paid for, so fewer at once save more.
  parallelism: 4
  fit: {requestMultiplier: 0.2}
