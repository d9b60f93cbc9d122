# Generated from api/proctor_api/resources by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: evalschedules.evals.proctor.dev
spec:
  group: evals.proctor.dev
  scope: Namespaced
  names:
    kind: EvalSchedule
    plural: evalschedules
    singular: evalschedule
    categories:
    - proctor
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Schedule
      type: string
      jsonPath: .spec.schedule
      priority: 0
    - name: Zone
      type: string
      jsonPath: .spec.timeZone
      priority: 1
    - name: Last Tick
      type: date
      jsonPath: .status.lastScheduleTime
      priority: 0
    - name: Gates
      type: string
      jsonPath: .status.lastRun.verdict
      priority: 0
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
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
        description: Creates an EvalRun at each tick of a cron expression.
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
              schedule:
                description: Five cron fields, or @hourly, @daily, @weekly, @monthly or @yearly.
                maxLength: 200
                minLength: 1
                type: string
              timeZone:
                default: UTC
                description: 'An IANA name: Europe/Berlin.'
                maxLength: 64
                minLength: 1
                type: string
              concurrencyPolicy:
                enum:
                - Forbid
                - Allow
                - Replace
                type: string
                default: Forbid
                description: While a run is under way, a tick waits (Forbid), runs beside it (Allow) or deletes it (Replace).
              startingDeadlineSeconds:
                maximum: 1000000000
                minimum: 10
                type: integer
                description: A tick that cannot start within this is missed.
              suspend:
                default: false
                description: Let ticks pass. Runs under way go on.
                type: boolean
              successfulRunsHistoryLimit:
                default: 3
                description: How many good EvalRuns are kept. The last skipped one is kept beside them. Evidence is never
                  deleted.
                maximum: 1000
                minimum: 0
                type: integer
              failedRunsHistoryLimit:
                default: 1
                description: How many are kept that failed, were cancelled or did not pass a gate.
                maximum: 1000
                minimum: 0
                type: integer
              runTemplate:
                properties:
                  metadata:
                    properties:
                      labels:
                        description: Given to each run.
                        maxProperties: 64
                        type: object
                        additionalProperties:
                          type: string
                      annotations:
                        description: Given to each run.
                        maxProperties: 64
                        type: object
                        additionalProperties:
                          type: string
                    type: object
                    default: {}
                    description: Labels and annotations.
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
                        description: Start nothing more. Attempts under way finish, since stopping them would mean paying
                          again. Editable.
                        type: boolean
                      cancel:
                        default: false
                        description: Stop the attempts under way, and score the run as far as it got. This is final. During
                          a repair it stops only the repair.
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
                              description: Retry runs the attempts that were lost to the infrastructure or to a limit of the
                                cluster's. Regrade grades again those that ended in a verifier error. Review repeats the reviews
                                that are pending. Rescore only scores again.
                            all:
                              default: false
                              description: 'With Regrade or Review: also repeat the gradings or reviews that did finish. The
                                new result counts, whether it is higher or lower.'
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
                            description: No attempt starts once the spend so far, with an estimate for those under way, reaches
                              this.
                            maximum: 1000000000.0
                            minimum: 0
                            type: number
                          maxOvershoot:
                            default: 0.25
                            description: The share of `usd` by which attempts under way may pass it. Then their requests are
                              held.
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
                            description: 'Run only these: `task` or `benchmark/task`, in which * matches anything. A name
                              that matches nothing stalls the run.'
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
                            description: SameName takes from earlier runs of this name in this namespace. Any also takes from
                              every run of the namespace that began within maxAge. Never takes none, as with a schedule's
                              runs, `proctor run --again` and `proctor check`.
                          from:
                            description: Further runs of this namespace to take from, deleted ones too. A name that no run
                              has had is an error.
                            items:
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            maxItems: 50
                            type: array
                            x-kubernetes-list-type: set
                          maxAge:
                            default: 7d
                            description: Such as 36h. An attempt that ended longer ago is run again, since a provider can
                              change a model behind its name.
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
                        description: The UID of a deleted run of this name. Carries on with its plan and in its folder, for
                          repairs.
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
                        description: The most that waits for a provider add to an agent's or a verifier's time limit. If left
                          out, that limit again. With 0 the gateway repeats no request.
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
                            description: Scales the CPU and memory that a sandbox may use. A need that the task does not state
                              has no limit.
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
                            description: 'Tasks whose every attempt must score 1: `task` or `benchmark/task`, in which * matches
                              anything.'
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
                                    description: Its variant to compare with. By default each variant meets that of its own
                                      name.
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
                                description: The share of the index's weight that may lie on tasks which are new or changed
                                  since the baseline. Beyond it the verdict is Inconclusive, unless the other tasks show a
                                  regression.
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
                            description: A variant cannot pass once this share of its attempts has no trustworthy score. Those
                              are attempts lost to the infrastructure or the verifier, and passes that await their review.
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
                            description: Makes the run, and its schedule, Stalled unless the verdict is Passed. That fails
                              a Flux or Argo CD health check. Editable.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: 'these gates check nothing: give minScore, maxCostPerAttemptUsd, mustPass or regression'
                          rule: has(self.minScore) || has(self.maxCostPerAttemptUsd) || has(self.regression) || has(self.mustPass)
                            && size(self.mustPass) > 0
                        description: What the results must meet. Each variant is judged on its own, and the worst check gives
                          the verdict. Only webhook and requiredForReady can be edited, so that a limit cannot be fitted to
                          a result.
                      stopWhen:
                        properties:
                          question:
                            enum:
                            - Best
                            - Index
                            - Gates
                            type: string
                            description: Best asks which variant is best, to within the margin. Index asks for each variant's
                              index, to within the margin. Gates asks for the verdict of spec.gates.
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
                    - message: 'gates.variants names a variant that is not run: add it to variants, or remove it'
                      rule: '!has(self.gates) || !has(self.gates.variants) || self.gates.variants.all(name, name in self.variants)'
                    - message: 'a run that is held against a series joins none: remove series, or remove against'
                      rule: '!(has(self.against) && has(self.series))'
                    - message: 'against is the baseline of gates.regression: give that, if only as {}, and without pinned'
                      rule: '!has(self.against) || has(self.gates) && has(self.gates.regression) && !has(self.gates.regression.pinned)'
                    - message: 'which variant is best cannot be asked of one variant: add another, or ask the question Index'
                      rule: '!has(self.stopWhen) || self.stopWhen.question != ''Best'' || size(self.variants) > 1'
                    - message: 'the question Gates needs gates: add them, or ask another question'
                      rule: '!has(self.stopWhen) || self.stopWhen.question != ''Gates'' || has(self.gates)'
                    - message: 'this question would stop variants before their gates can be judged: ask the question Gates,
                        or remove gates'
                      rule: '!has(self.stopWhen) || self.stopWhen.question == ''Gates'' || !has(self.gates)'
                    - message: 'a schedule''s runs join its series: remove against, or use `proctor run --from` with --against'
                      rule: '!has(self.against)'
                    - message: 'cancel and repairs are for one run: set them on the EvalRun, or suspend the schedule'
                      rule: '!self.cancel && (!has(self.repairs) || size(self.repairs) == 0)'
                    - message: 'a schedule''s runs are always fresh: remove reuse and restores, or use onlyWhenChanged'
                      rule: '!has(self.restores) && (!has(self.reuse) || self.reuse.policy == ''Never'')'
                    description: As in an EvalRun. The series is the schedule's name, unless it is given.
                required:
                - spec
                type: object
                description: What each tick creates. An edit reaches only later runs.
            required:
            - schedule
            - runTemplate
            type: object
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
              active:
                items:
                  type: string
                type: array
                description: Its EvalRuns that have not ended.
              observedSchedule:
                type: string
                description: The expression and zone of nextScheduleTime.
              nextScheduleTime:
                format: date-time
                type: string
                description: The first tick that has neither had its run nor been missed. None while suspended. It lies in
                  the past while a tick waits.
              lastScheduleTime:
                format: date-time
                type: string
                description: The last tick that had its run.
              lastSuccessfulTime:
                format: date-time
                type: string
                description: When a run last completed or was skipped as unchanged, whatever its verdict.
              missedTicks:
                type: integer
                description: How many ticks have had no run, unless suspended. They get a TickMissed Event. One outage counts
                  up to 10,000.
              lastMissedTime:
                format: date-time
                type: string
                description: When a tick was last given up.
              lastRun:
                properties:
                  name:
                    description: The EvalRun, which may have been pruned.
                    type: string
                  createdAt:
                    description: When it was created.
                    format: date-time
                    type: string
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
                    description: How it ended.
                  evidence:
                    type: string
                    description: Its folder in the store.
                  indexSummary:
                    type: string
                    description: Each variant's index.
                  verdict:
                    enum:
                    - Passed
                    - Regressed
                    - Inconclusive
                    type: string
                    description: Its gates' verdict.
                  message:
                    type: string
                    description: The checks that decided the verdict.
                required:
                - name
                - createdAt
                - phase
                type: object
                description: The newest run that has ended. It outlives the EvalRun. A run started by hand counts only if
                  it has the template's suite, variants, tasks and attempts.
            type: object
            description: What has happened.
            default: {}
