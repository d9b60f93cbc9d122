apiVersion: evals.proctor.dev/v1alpha1
kind: EvalRun
metadata:
  name: demo
spec:
  suite: demo
  variants: [oracle, nop, hasty]
  parallelism: 6
  # These tasks mostly wait, so six fit on two cores.
  fit: {requestMultiplier: 0.2}
