# Generated from api/proctor_api/resources by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: evalruns.evals.proctor.dev
spec:
  group: evals.proctor.dev
  scope: Namespaced
  names:
    kind: EvalRun
    plural: evalruns
    singular: evalrun
    categories:
    - proctor
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Suite
      type: string
      jsonPath: .spec.suite
      priority: 1
    - name: Phase
      type: string
      jsonPath: .status.phase
      priority: 0
    - name: Progress
      type: string
      jsonPath: .status.progress
      priority: 0
    - name: Index
      type: string
      jsonPath: .status.indexSummary
      priority: 0
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    - name: Status
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 0
    schema:
      openAPIV3Schema:
        type: object
        description: Runs every task of a suite with each variant, and scores the attempts.
        required:
        - spec
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name becomes a label value: shorten it to 63 characters'
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              suite:
                description: The BenchmarkSuite to run, in the same namespace.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              variants:
                description: The AgentVariants to compare.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 50
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              parallelism:
                default: 4
                description: The most Pods at once, reviews and regrades included. Lowering it stops none. Editable.
                maximum: 100000
                minimum: 1
                type: integer
              suspend:
                default: false
                description: Start nothing more. Attempts under way finish, since stopping them would mean paying again. Editable.
                type: boolean
              cancel:
                default: false
                description: Stop the attempts under way, and score the run as far as it got. This is final. During a repair
                  it stops only the repair.
                type: boolean
              repairs:
                description: Carried out in order once all else is done, and then the run is scored again. Editable.
                items:
                  properties:
                    name:
                      description: Each name is carried out once, however often it is applied.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    action:
                      enum:
                      - Retry
                      - Regrade
                      - Review
                      - Rescore
                      type: string
                      description: Retry runs the attempts that were lost to the infrastructure or to a limit of the cluster's.
                        Regrade grades again those that ended in a verifier error. Review repeats the reviews that are pending.
                        Rescore only scores again.
                    all:
                      default: false
                      description: 'With Regrade or Review: also repeat the gradings or reviews that did finish. The new result
                        counts, whether it is higher or lower.'
                      type: boolean
                  required:
                  - name
                  - action
                  type: object
                  x-kubernetes-validations:
                  - message: 'all goes with Regrade or Review only: a graded agent is never run again'
                    rule: '!self.all || self.action in [''Regrade'', ''Review'']'
                maxItems: 200
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              budget:
                properties:
                  usd:
                    description: No attempt starts once the spend so far, with an estimate for those under way, reaches this.
                    maximum: 1000000000.0
                    minimum: 0
                    type: number
                  maxOvershoot:
                    default: 0.25
                    description: The share of `usd` by which attempts under way may pass it. Then their requests are held.
                    maximum: 100
                    minimum: 0
                    type: number
                  waitSeconds:
                    default: 600
                    description: How long an attempt that is held waits for a higher budget, before it ends ungraded.
                    maximum: 3600
                    minimum: 10
                    type: integer
                required:
                - usd
                type: object
                description: Limits the spend, discarded tries included. Editable.
              attemptsPerTask:
                maximum: 100
                minimum: 1
                type: integer
                description: Overrides the suite's number.
              tasks:
                properties:
                  names:
                    description: 'Run only these: `task` or `benchmark/task`, in which * matches anything. A name that matches
                      nothing stalls the run.'
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                  sample:
                    minimum: 1
                    type: integer
                    description: Run at most this many tasks of each benchmark.
                  seed:
                    default: 0
                    description: The same seed draws the same sample, and a larger sample holds the smaller.
                    type: integer
                type: object
                default:
                  seed: 0
                description: Run a part of the suite, as a pilot.
              reuse:
                properties:
                  policy:
                    enum:
                    - SameName
                    - Any
                    - Never
                    type: string
                    default: SameName
                    description: SameName takes from earlier runs of this name in this namespace. Any also takes from every
                      run of the namespace that began within maxAge. Never takes none, as with a schedule's runs, `proctor
                      run --again` and `proctor check`.
                  from:
                    description: Further runs of this namespace to take from, deleted ones too. A name that no run has had
                      is an error.
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: set
                  maxAge:
                    default: 7d
                    description: Such as 36h. An attempt that ended longer ago is run again, since a provider can change a
                      model behind its name.
                    maxLength: 24
                    pattern: ^([0-9]{1,5}[dhms])+$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: 'the policy Never takes no attempts: remove it, or remove from'
                  rule: self.policy != 'Never' || !has(self.from) || size(self.from) == 0
                description: Which earlier attempts are taken up, not paid for again. Editable until a Pod starts.
              restores:
                maxLength: 36
                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                type: string
                description: The UID of a deleted run of this name. Carries on with its plan and in its folder, for repairs.
              maxTries:
                default: 3
                description: How many tries an attempt may lose to the infrastructure before it scores 0.
                maximum: 20
                minimum: 1
                type: integer
              maxProviderWaitSeconds:
                maximum: 86400
                minimum: 0
                type: integer
                description: The most that waits for a provider add to an agent's or a verifier's time limit. If left out,
                  that limit again. With 0 the gateway repeats no request.
              startDeadlineSeconds:
                default: 1800
                description: How long a Pod may wait for a node, and then again for its images. A Pod behind a scheduling
                  gate, as in Kueue's queue, has no deadline. Editable.
                minimum: 10
                type: integer
              fit:
                properties:
                  requestMultiplier:
                    default: 1
                    description: Scales the CPU, memory and disk that a sandbox reserves.
                    exclusiveMinimum: true
                    maximum: 100
                    type: number
                    minimum: 0
                  limitMultiplier:
                    default: 1
                    description: Scales the CPU and memory that a sandbox may use. A need that the task does not state has
                      no limit.
                    exclusiveMinimum: true
                    maximum: 100
                    type: number
                    minimum: 0
                  maxCpus:
                    exclusiveMinimum: true
                    type: number
                    description: Caps a sandbox's CPU request and limit.
                    minimum: 0
                  maxMemoryMb:
                    minimum: 16
                    type: integer
                    description: Caps its memory request and limit, in MiB.
                  maxStorageMb:
                    minimum: 16
                    type: integer
                    description: Caps the disk that it reserves, in MiB. As under Docker, it may use more.
                  skipOversized:
                    default: false
                    description: Leave out the tasks that need more than the caps, instead of squeezing them.
                    type: boolean
                  timeoutMultiplier:
                    default: 1
                    description: Scales all of a task's timeouts. An agent for which the task sets none has 8 hours.
                    exclusiveMinimum: true
                    maximum: 100
                    type: number
                    minimum: 0
                type: object
                x-kubernetes-validations:
                - message: 'requestMultiplier must not exceed limitMultiplier: lower the first or raise the second'
                  rule: double(self.requestMultiplier) <= double(self.limitMultiplier)
                default:
                  requestMultiplier: 1.0
                  limitMultiplier: 1.0
                  skipOversized: false
                  timeoutMultiplier: 1.0
                description: Fits the tasks to the cluster. Disclosed with the results.
              pod:
                properties:
                  nodeSelector:
                    description: As in a Pod.
                    maxProperties: 64
                    type: object
                    additionalProperties:
                      type: string
                  tolerations:
                    description: As in a Pod.
                    items:
                      properties:
                        key:
                          maxLength: 317
                          type: string
                          description: The taint's key. None matches all.
                        operator:
                          default: Equal
                          description: How the value is matched.
                          enum:
                          - Equal
                          - Exists
                          type: string
                        value:
                          maxLength: 63
                          type: string
                          description: The taint's value, for Equal.
                        effect:
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                          description: The taint's effect. None matches all.
                        tolerationSeconds:
                          type: integer
                          description: How long a NoExecute taint is tolerated.
                      type: object
                    maxItems: 64
                    type: array
                  affinity:
                    type: object
                    description: As in a Pod.
                    x-kubernetes-preserve-unknown-fields: true
                  priorityClassName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: As in a Pod.
                  runtimeClassName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: As in a Pod.
                  imagePullSecrets:
                    description: As in a Pod.
                    items:
                      properties:
                        name:
                          description: A Secret in the same namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                  labels:
                    description: Added to each Pod. Those under evals.proctor.dev/ are Proctor's.
                    maxProperties: 64
                    type: object
                    additionalProperties:
                      type: string
                  annotations:
                    description: Added to each Pod.
                    maxProperties: 64
                    type: object
                    additionalProperties:
                      type: string
                type: object
                default: {}
                description: Steers the run's Pods and Jobs.
              series:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                description: Runs that name the same series share baselines and a trend.
              against:
                properties:
                  series:
                    description: The series whose good runs are pooled as the baseline.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  variant:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: Its variant to compare with. By default each variant meets that of its own name.
                required:
                - series
                type: object
                description: Holds the run to a series' baseline without joining it, as for a pull request.
              onlyWhenChanged:
                default: false
                description: Skip the run if it would measure the same as the last of its series.
                type: boolean
              gates:
                properties:
                  variants:
                    description: The variants that must pass. By default all.
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: set
                  minScore:
                    maximum: 1
                    minimum: 0
                    type: number
                    description: The lowest index, as a fraction. The index itself is compared, not its interval.
                  maxCostPerAttemptUsd:
                    maximum: 1000000000.0
                    minimum: 0
                    type: number
                    description: The highest mean cost of an attempt. To limit what the run spends, use its budget.
                  mustPass:
                    description: 'Tasks whose every attempt must score 1: `task` or `benchmark/task`, in which * matches anything.'
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    maxItems: 200
                    type: array
                  regression:
                    properties:
                      pinned:
                        properties:
                          evidence:
                            description: The status.evidence of a run that has been scored. Its EvalRun may be gone.
                            maxLength: 400
                            pattern: ^s3://[-._a-z0-9]+/runs/[-a-z0-9]+/[-.a-z0-9]+/[-0-9a-f]+/?$
                            type: string
                          variant:
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                            description: Its variant to compare with. By default each variant meets that of its own name.
                        required:
                        - evidence
                        type: object
                        description: A fixed baseline. Without it, the series' last good runs are pooled.
                      lastRuns:
                        default: 5
                        description: How many good runs are pooled.
                        maximum: 30
                        minimum: 1
                        type: integer
                      since:
                        format: date-time
                        type: string
                        description: Runs that began before this are not pooled. Set it to accept a drop or new tasks.
                      tolerance:
                        default: 0
                        description: 'A drop of the index that is accepted, as a fraction: 0.02 is two points.'
                        maximum: 0.9
                        minimum: 0
                        type: number
                      maxChangedTasks:
                        default: 0.2
                        description: The share of the index's weight that may lie on tasks which are new or changed since
                          the baseline. Beyond it the verdict is Inconclusive, unless the other tasks show a regression.
                        maximum: 1
                        minimum: 0
                        type: number
                    type: object
                    x-kubernetes-validations:
                    - message: 'since is for a pooled baseline: remove it, or remove pinned'
                      rule: '!(has(self.pinned) && has(self.since))'
                    description: A test against a baseline, paired by task.
                  maxErrorShare:
                    default: 0.02
                    description: A variant cannot pass once this share of its attempts has no trustworthy score. Those are
                      attempts lost to the infrastructure or the verifier, and passes that await their review.
                    maximum: 0.5
                    minimum: 0
                    type: number
                  webhook:
                    properties:
                      url:
                        maxLength: 2048
                        pattern: ^https?://[-._A-Za-z0-9:\[\]]+([/?][!-~]*)?$
                        type: string
                        description: 'Where the verdict is posted. It is kept in the store: put no secret here.'
                      urlSecretRef:
                        properties:
                          name:
                            description: A Secret in the same namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: A key of that Secret.
                            maxLength: 253
                            pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                            type: string
                        required: &id001
                        - name
                        - key
                        type: object
                        description: Where the URL is, if that is secret.
                      headers:
                        description: Added to the request.
                        items:
                          properties:
                            name:
                              description: The header's name.
                              maxLength: 128
                              pattern: ^[-_A-Za-z0-9]+$
                              type: string
                            value:
                              maxLength: 4096
                              pattern: ^[ -~]*$
                              type: string
                              description: 'Its value. It is stored with the results: put no secret here.'
                            secretRef:
                              properties:
                                name:
                                  description: A Secret in the same namespace.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                key:
                                  description: A key of that Secret.
                                  maxLength: 253
                                  pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                                  type: string
                              required: *id001
                              type: object
                              description: Where its value is, if that is secret.
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: 'give exactly one of: value, secretRef'
                            rule: '[has(self.value), has(self.secretRef)].exists_one(given, given)'
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      verdicts:
                        default:
                        - Regressed
                        - Inconclusive
                        description: Those that are posted.
                        items:
                          enum:
                          - Passed
                          - Regressed
                          - Inconclusive
                          type: string
                        maxItems: 3
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: set
                    type: object
                    x-kubernetes-validations:
                    - message: 'give exactly one of: url, urlSecretRef'
                      rule: '[has(self.url), has(self.urlSecretRef)].exists_one(given, given)'
                    description: Is told the verdict. Editable.
                  requiredForReady:
                    default: false
                    description: Makes the run, and its schedule, Stalled unless the verdict is Passed. That fails a Flux
                      or Argo CD health check. Editable.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: 'these gates check nothing: give minScore, maxCostPerAttemptUsd, mustPass or regression'
                  rule: has(self.minScore) || has(self.maxCostPerAttemptUsd) || has(self.regression) || has(self.mustPass)
                    && size(self.mustPass) > 0
                description: What the results must meet. Each variant is judged on its own, and the worst check gives the
                  verdict. Only webhook and requiredForReady can be edited, so that a limit cannot be fitted to a result.
              stopWhen:
                properties:
                  question:
                    enum:
                    - Best
                    - Index
                    - Gates
                    type: string
                    description: Best asks which variant is best, to within the margin. Index asks for each variant's index,
                      to within the margin. Gates asks for the verdict of spec.gates.
                  marginPoints:
                    maximum: 50
                    minimum: 0.1
                    type: number
                    description: In points of the index, of which there are 100. For Best it is 2 if left out.
                required:
                - question
                type: object
                x-kubernetes-validations:
                - message: 'the question Index needs a margin: give marginPoints, such as 5'
                  rule: self.question != 'Index' || has(self.marginPoints)
                - message: 'the question Gates has no margin: remove marginPoints, and see gates.regression.tolerance'
                  rule: self.question != 'Gates' || !has(self.marginPoints)
                description: Stop as soon as this question is answered.
            required:
            - suite
            - variants
            type: object
            x-kubernetes-validations:
            - fieldPath: .suite
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.suite) ? has(oldSelf.suite) && self.suite == oldSelf.suite : !has(oldSelf.suite)'
            - fieldPath: .variants
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.variants) ? has(oldSelf.variants) && self.variants == oldSelf.variants : !has(oldSelf.variants)'
            - fieldPath: .attemptsPerTask
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.attemptsPerTask) ? has(oldSelf.attemptsPerTask) && self.attemptsPerTask == oldSelf.attemptsPerTask
                : !has(oldSelf.attemptsPerTask)'
            - fieldPath: .tasks
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.tasks) ? has(oldSelf.tasks) && self.tasks == oldSelf.tasks : !has(oldSelf.tasks)'
            - fieldPath: .maxTries
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.maxTries) ? has(oldSelf.maxTries) && self.maxTries == oldSelf.maxTries : !has(oldSelf.maxTries)'
            - fieldPath: .maxProviderWaitSeconds
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.maxProviderWaitSeconds) ? has(oldSelf.maxProviderWaitSeconds) && self.maxProviderWaitSeconds
                == oldSelf.maxProviderWaitSeconds : !has(oldSelf.maxProviderWaitSeconds)'
            - fieldPath: .fit
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.fit) ? has(oldSelf.fit) && self.fit == oldSelf.fit : !has(oldSelf.fit)'
            - fieldPath: .pod
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.pod) ? has(oldSelf.pod) && self.pod == oldSelf.pod : !has(oldSelf.pod)'
            - fieldPath: .series
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.series) ? has(oldSelf.series) && self.series == oldSelf.series : !has(oldSelf.series)'
            - fieldPath: .against
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.against) ? has(oldSelf.against) && self.against == oldSelf.against : !has(oldSelf.against)'
            - fieldPath: .onlyWhenChanged
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.onlyWhenChanged) ? has(oldSelf.onlyWhenChanged) && self.onlyWhenChanged == oldSelf.onlyWhenChanged
                : !has(oldSelf.onlyWhenChanged)'
            - fieldPath: .stopWhen
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.stopWhen) ? has(oldSelf.stopWhen) && self.stopWhen == oldSelf.stopWhen : !has(oldSelf.stopWhen)'
            - fieldPath: .restores
              message: 'cannot be changed: it defines the experiment, so create a new EvalRun'
              rule: 'has(self.restores) ? has(oldSelf.restores) && self.restores == oldSelf.restores : !has(oldSelf.restores)'
            - fieldPath: .gates
              message: 'only webhook and requiredForReady can be changed: the checks are set before the result, so create
                a new EvalRun'
              rule: 'has(self.gates) ? has(oldSelf.gates) && (has(self.gates.variants) ? has(oldSelf.gates.variants) && self.gates.variants
                == oldSelf.gates.variants : !has(oldSelf.gates.variants)) && (has(self.gates.minScore) ? has(oldSelf.gates.minScore)
                && self.gates.minScore == oldSelf.gates.minScore : !has(oldSelf.gates.minScore)) && (has(self.gates.maxCostPerAttemptUsd)
                ? has(oldSelf.gates.maxCostPerAttemptUsd) && self.gates.maxCostPerAttemptUsd == oldSelf.gates.maxCostPerAttemptUsd
                : !has(oldSelf.gates.maxCostPerAttemptUsd)) && (has(self.gates.mustPass) ? has(oldSelf.gates.mustPass) &&
                self.gates.mustPass == oldSelf.gates.mustPass : !has(oldSelf.gates.mustPass)) && (has(self.gates.regression)
                ? has(oldSelf.gates.regression) && self.gates.regression == oldSelf.gates.regression : !has(oldSelf.gates.regression))
                && (has(self.gates.maxErrorShare) ? has(oldSelf.gates.maxErrorShare) && self.gates.maxErrorShare == oldSelf.gates.maxErrorShare
                : !has(oldSelf.gates.maxErrorShare)) : !has(oldSelf.gates)'
            - message: 'gates.variants names a variant that is not run: add it to variants, or remove it'
              rule: '!has(self.gates) || !has(self.gates.variants) || self.gates.variants.all(name, name in self.variants)'
            - message: 'gates.regression needs a baseline: name a series whose runs are pooled, or give gates.regression.pinned'
              rule: has(self.series) || has(self.against) || !has(self.gates) || !has(self.gates.regression) || has(self.gates.regression.pinned)
            - message: 'a run that is held against a series joins none: remove series, or remove against'
              rule: '!(has(self.against) && has(self.series))'
            - message: 'against is the baseline of gates.regression: give that, if only as {}, and without pinned'
              rule: '!has(self.against) || has(self.gates) && has(self.gates.regression) && !has(self.gates.regression.pinned)'
            - message: 'onlyWhenChanged compares with the last run of a series: name one in series'
              rule: has(self.series) || !self.onlyWhenChanged
            - message: 'which variant is best cannot be asked of one variant: add another, or ask the question Index'
              rule: '!has(self.stopWhen) || self.stopWhen.question != ''Best'' || size(self.variants) > 1'
            - message: 'the question Gates needs gates: add them, or ask another question'
              rule: '!has(self.stopWhen) || self.stopWhen.question != ''Gates'' || has(self.gates)'
            - message: 'this question would stop variants before their gates can be judged: ask the question Gates, or remove
                gates'
              rule: '!has(self.stopWhen) || self.stopWhen.question == ''Gates'' || !has(self.gates)'
            description: What is asked for.
          status:
            properties:
              observedGeneration:
                default: -1
                description: The last generation that the operator acted on.
                type: integer
              conditions:
                description: The state, in kstatus's terms.
                items:
                  properties:
                    type:
                      description: The aspect that this condition reports on.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: A stable CamelCase name for why.
                      type: string
                    message:
                      description: The cause and, where a person is needed, the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that it describes.
                      type: integer
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              phase:
                enum:
                - Pending
                - Preparing
                - Running
                - Suspended
                - Stalled
                - Scoring
                - Complete
                - Failed
                - Cancelled
                - Skipped
                type: string
                description: The state in one word. The conditions say more.
              progress:
                type: string
                description: Finished attempts out of those planned.
              attempts:
                properties:
                  planned:
                    description: Attempts in the plan, less those that stopWhen has saved.
                    type: integer
                  active:
                    description: Attempts that have a Pod now.
                    type: integer
                  graded:
                    description: Attempts with a valid reward.
                    type: integer
                  agentErrors:
                    description: Attempts that scored 0 because the agent broke its sandbox.
                    type: integer
                  verifierErrors:
                    description: Attempts that scored 0 because the verifier gave no valid reward.
                    type: integer
                  infrastructureErrors:
                    description: Attempts that scored 0 because their tries were used up.
                    type: integer
                  discardedTries:
                    description: Tries that were lost to the infrastructure or the configuration.
                    type: integer
                  reused:
                    type: integer
                    description: Attempts that were taken from earlier runs, if any were.
                required:
                - planned
                - active
                - graded
                - agentErrors
                - verifierErrors
                - infrastructureErrors
                - discardedTries
                type: object
                description: Totals, derived from the records.
              variants:
                items:
                  properties:
                    name:
                      description: The AgentVariant.
                      type: string
                    planned:
                      description: Attempts in the plan, less those saved.
                      type: integer
                    saved:
                      type: integer
                      description: Attempts that stopWhen has found needless.
                    active:
                      description: Attempts that have a Pod now.
                      type: integer
                    finished:
                      description: Attempts that need no further try.
                      type: integer
                    provisionalIndex:
                      type: number
                      description: The weighted mean of the benchmarks' finished attempts. Not a result.
                    spendUsd:
                      type: number
                      description: Its part of the run's spend, reviews included.
                    tokens:
                      description: Sums over all of its tries, by kind of token.
                      type: object
                      additionalProperties:
                        type: integer
                    setupSeconds:
                      default: 0
                      description: From a Pod's creation to the agent's start, summed.
                      type: number
                    timedTries:
                      default: 0
                      description: How many tries that sum covers.
                      type: integer
                    tries:
                      description: How its tries ended, discarded ones too.
                      items:
                        properties:
                          outcome:
                            description: As in the records.
                            type: string
                          cause:
                            description: As in the records. Empty when graded.
                            type: string
                          count:
                            description: How many tries ended so.
                            type: integer
                        required:
                        - outcome
                        - cause
                        - count
                        type: object
                      type: array
                  required:
                  - name
                  - planned
                  - active
                  - finished
                  type: object
                type: array
                description: Totals for each variant.
              reviews:
                properties:
                  cleared:
                    description: Passes that the judge upheld, or found the rubric not to apply to.
                    type: integer
                  flagged:
                    description: Passes that the judge found to be reward hacking.
                    type: integer
                  pending:
                    description: Passes with no ruling so far.
                    type: integer
                required:
                - cleared
                - flagged
                - pending
                type: object
                description: The judges' rulings, before any annotation.
              repairs:
                items:
                  properties:
                    name:
                      description: As in spec.repairs.
                      type: string
                    attempts:
                      description: How many attempts it took up.
                      type: integer
                    skipped:
                      default: 0
                      description: How many it was meant for, but could not take up.
                      type: integer
                  required:
                  - name
                  - attempts
                  type: object
                type: array
                description: Those that are done and scored.
              spendUsd:
                type: number
                description: What was spent, by Pods under way too, with a guess where a cost is not known.
              evidence:
                type: string
                description: The run's folder in the store, once its plan is frozen.
              startedAt:
                format: date-time
                type: string
                description: When the plan was frozen.
              finishedAt:
                format: date-time
                type: string
                description: When the run ended.
              lastRecordAt:
                format: date-time
                type: string
                description: When a try, review or regrade last ended.
              report:
                type: string
                description: The report's first page in the store, once it is scored.
              gate:
                properties:
                  verdict:
                    enum: &id002
                    - Passed
                    - Regressed
                    - Inconclusive
                    type: string
                    description: Regressed if any check is, else Inconclusive if any is, else Passed.
                  message:
                    description: The checks that decided it.
                    type: string
                  checks:
                    description: The worst first, and at most 50. gate.json, in the evidence, has all.
                    items:
                      properties:
                        variant:
                          description: The AgentVariant.
                          type: string
                        check:
                          description: Which gate.
                          enum:
                          - Evidence
                          - MinScore
                          - MaxCost
                          - MustPass
                          - Regression
                          type: string
                        verdict:
                          enum: *id002
                          type: string
                          description: What this gate alone comes to.
                        message:
                          description: The numbers in words and, where a person is needed, the remedy.
                          type: string
                        value:
                          type: number
                          description: The share of errors, the index, the cost, the tasks failed, or the index's change.
                        limit:
                          type: number
                          description: What the value was held against.
                        low:
                          type: number
                          description: The lower end of the change's 95% interval.
                        high:
                          type: number
                          description: The upper end of the change's 95% interval.
                      required:
                      - variant
                      - check
                      - verdict
                      - message
                      type: object
                    type: array
                required:
                - verdict
                - message
                type: object
                description: The verdict of spec.gates, once the run has ended.
              webhook:
                properties:
                  id:
                    description: The same in every try to deliver one verdict.
                    type: string
                  state:
                    enum:
                    - Sending
                    - Retrying
                    - Delivered
                    - GivenUp
                    type: string
                    description: How far it has got.
                  message:
                    description: What went wrong, if anything.
                    type: string
                required:
                - id
                - state
                - message
                type: object
                description: The delivery of that verdict.
              sameAs:
                type: string
                description: For a skipped run, the evidence of the one that stands for it.
              answer:
                properties:
                  question:
                    enum:
                    - Best
                    - Index
                    - Gates
                    type: string
                    description: As in spec.stopWhen.
                  answered:
                    description: Whether the attempts answer it.
                    type: boolean
                  message:
                    description: The answer, its confidence and the saving, in words.
                    type: string
                  best:
                    type: string
                    description: The variant that answers the question Best.
                  marginPoints:
                    type: number
                    description: The margin to within which the answer holds.
                  confidence:
                    type: number
                    description: How surely the whole run would give this answer. It is 1 if the whole run was made.
                  attemptsInFull:
                    description: The attempts of the whole run.
                    type: integer
                  attemptsSaved:
                    description: Those of them that were not needed.
                    type: integer
                  usdSaved:
                    type: number
                    description: What they would have cost, at each variant's mean. Missing if a cost is not known.
                required:
                - question
                - answered
                - message
                - attemptsInFull
                - attemptsSaved
                type: object
                description: The answer to spec.stopWhen, written by the scorer Job.
              indexSummary:
                type: string
                description: Each variant's index, for people to read.
              results:
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
                description: Each variant's entry in results.json, written by the scorer Job. Past 90 KB, each entry is marked
                  `abridged` and loses detail in three stages, until they fit. First go `settings` and all of each benchmark
                  but its name, its counts of tasks and attempts, and `passAt1`. Then go `tiedWith`, `notes`, `zeros`, `discardedTries`
                  and `reused`, and the `unpublishableReasons` are shortened. Last goes `benchmarks`.
            type: object
            description: What has happened.
            default: {}
