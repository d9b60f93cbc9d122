# Generated from api/proctor_api/resources by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: benchmarksuites.evals.proctor.dev
spec:
  group: evals.proctor.dev
  scope: Namespaced
  names:
    kind: BenchmarkSuite
    plural: benchmarksuites
    singular: benchmarksuite
    categories:
    - proctor
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Tasks
      type: integer
      jsonPath: .status.tasks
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
        description: Benchmarks of Harbor-format tasks, and how they add up to an index.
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
              attemptsPerTask:
                default: 3
                description: How often each variant attempts each task.
                maximum: 100
                minimum: 1
                type: integer
              benchmarks:
                description: The components of the index.
                items:
                  properties:
                    name:
                      description: The benchmark's name in results and in the store.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    weight:
                      default: 1
                      description: Its weight in the index, relative to the others.
                      exclusiveMinimum: true
                      maximum: 1000000.0
                      type: number
                      minimum: 0
                    source:
                      properties:
                        git:
                          properties:
                            url:
                              description: The repository's address, by https, http or git. SSH is not supported.
                              maxLength: 2048
                              minLength: 1
                              type: string
                            ref:
                              default: HEAD
                              description: A branch, tag or full commit hash. A branch or tag is resolved afresh for each
                                run.
                              maxLength: 255
                              minLength: 1
                              type: string
                            path:
                              default: ''
                              description: The folder that holds the task folders.
                              maxLength: 1024
                              type: string
                            secretName:
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                              description: A Secret with the keys username and password (a token), for a private repository.
                          required:
                          - url
                          type: object
                          description: Tasks in a git repository.
                        s3:
                          properties:
                            bucket:
                              maxLength: 63
                              type: string
                              description: The bucket. Proctor's own if left out.
                            prefix:
                              description: The folder that holds the task folders.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            endpoint:
                              maxLength: 2048
                              type: string
                              description: The S3 server's address, if it is not that of Proctor's store.
                            region:
                              maxLength: 63
                              type: string
                              description: The bucket's region, if not the store's.
                            secretName:
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                              description: A Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The store's
                                if left out.
                          required:
                          - prefix
                          type: object
                          x-kubernetes-validations:
                          - message: 'with endpoint, give bucket and secretName too: the store''s credentials go to no other
                              server'
                            rule: '!has(self.endpoint) || (has(self.bucket) && has(self.secretName))'
                          description: Tasks in an S3 bucket, one object for each file.
                        archive:
                          properties:
                            url:
                              description: The address of a zip or tar file. A tar file may be packed with gzip, bzip2 or
                                xz.
                              maxLength: 2048
                              minLength: 1
                              type: string
                            sha256:
                              description: The file's SHA-256, in hex.
                              maxLength: 64
                              pattern: ^[0-9a-fA-F]{64}$
                              type: string
                            path:
                              default: ''
                              description: The folder that holds the task folders.
                              maxLength: 1024
                              type: string
                          required:
                          - url
                          - sha256
                          type: object
                          description: Tasks in an archive on a web server.
                        harbor:
                          properties:
                            dataset:
                              description: A public dataset on Harbor's hub, as org/name.
                              maxLength: 256
                              pattern: ^[A-Za-z0-9][-._A-Za-z0-9]*/[A-Za-z0-9][-._A-Za-z0-9]*$
                              type: string
                            ref:
                              default: latest
                              description: A tag, a revision number or sha256:<digest>. A tag is resolved afresh for each
                                run.
                              maxLength: 128
                              pattern: ^[A-Za-z0-9][-._:A-Za-z0-9]*$
                              type: string
                          required:
                          - dataset
                          type: object
                          description: Tasks published as a Harbor dataset.
                      type: object
                      x-kubernetes-validations:
                      - message: 'give exactly one of: git, s3, archive, harbor'
                        rule: '[has(self.git), has(self.s3), has(self.archive), has(self.harbor)].exists_one(given, given)'
                      description: Where its Harbor-format tasks come from.
                    expectedTasks:
                      minimum: 1
                      type: integer
                      description: How many tasks there must be after exclusions. Any other count stalls.
                    exclude:
                      description: Tasks to leave out. They are not checked. An entry that matches no task stalls the suite.
                      items:
                        properties:
                          task:
                            description: The name of the task's folder.
                            maxLength: 128
                            pattern: ^[A-Za-z0-9_][-A-Za-z0-9_.+]*$
                            type: string
                          reason:
                            description: Why it is left out. Shown with the results.
                            maxLength: 500
                            minLength: 1
                            type: string
                        required:
                        - task
                        - reason
                        type: object
                      maxItems: 1000
                      type: array
                      x-kubernetes-list-map-keys:
                      - task
                      x-kubernetes-list-type: map
                    scoring:
                      properties:
                        rule:
                          enum:
                          - Binary
                          - Reward
                          - RubricMean
                          - AllRubrics
                          - ResolveRate
                          type: string
                          default: Binary
                          description: Binary scores 1 when the reward is 1, otherwise 0. Reward scores the reward itself.
                            RubricMean scores the share of rubric items met. AllRubrics scores 1 when every item is met. ResolveRate
                            scores 1 when every item is met and no tracked file of the repository was changed.
                        rewardKey:
                          maxLength: 200
                          minLength: 1
                          type: string
                          description: Which number of reward.json is the reward, where it has several, such as accuracy or
                            metrics.accuracy. A run that has stalled for want of it takes it up.
                      type: object
                      default:
                        rule: Binary
                      description: How a reward becomes an attempt's score.
                    verifier:
                      properties:
                        model:
                          properties:
                            name:
                              description: provider/model, such as anthropic/claude-sonnet-5. The provider chooses the price
                                list, and for anthropic, gemini, google, openai, openrouter also the address.
                              maxLength: 256
                              pattern: ^[a-z0-9][-_a-z0-9]*/[!-~]+$
                              type: string
                            apiKeySecretRef:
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
                              description: The API key, which never enters the sandbox. Leave it out for a keyless endpoint.
                            baseUrl:
                              maxLength: 2048
                              pattern: ^https?://[-._A-Za-z0-9:\[\]]+(/[-._~%+=:@/A-Za-z0-9]*)?$
                              type: string
                              description: 'The endpoint, as the protocol''s own SDK takes it: for OpenAI it usually ends
                                in /v1. It has no user name, password or query.'
                            protocol:
                              enum:
                              - Anthropic
                              - OpenAI
                              - Gemini
                              type: string
                              description: 'What the endpoint speaks. If left out: Anthropic for anthropic, Gemini for gemini
                                and google, and OpenAI for any other provider.'
                            headers:
                              description: Added to every request, outside the sandbox. They replace the agent's headers of
                                the same name, and the one that carries the key.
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
                              maxItems: 32
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                            price:
                              properties:
                                input:
                                  description: USD per million input tokens.
                                  maximum: 1000000.0
                                  minimum: 0
                                  type: number
                                output:
                                  description: USD per million output or reasoning tokens.
                                  maximum: 1000000.0
                                  minimum: 0
                                  type: number
                                cacheRead:
                                  maximum: 1000000.0
                                  minimum: 0
                                  type: number
                                  description: USD per million tokens read from cache. As input if left out.
                                cacheWrite:
                                  maximum: 1000000.0
                                  minimum: 0
                                  type: number
                                  description: USD per million tokens written to cache for the default lifetime. As input
                                    if left out.
                                longCacheWrite:
                                  maximum: 1000000.0
                                  minimum: 0
                                  type: number
                                  description: The same for the long lifetime (Anthropic's hour, OpenAI's 12 hours). If left
                                    out, it is as input where cacheWrite is left out too, and otherwise unknown.
                                longContext:
                                  description: Rates for long prompts. They apply to all of a request's tokens. Each tier
                                    states every cache rate that the base price states.
                                  items:
                                    properties:
                                      input:
                                        description: USD per million input tokens.
                                        maximum: 1000000.0
                                        minimum: 0
                                        type: number
                                      output:
                                        description: USD per million output or reasoning tokens.
                                        maximum: 1000000.0
                                        minimum: 0
                                        type: number
                                      cacheRead:
                                        maximum: 1000000.0
                                        minimum: 0
                                        type: number
                                        description: USD per million tokens read from cache. As input if left out.
                                      cacheWrite:
                                        maximum: 1000000.0
                                        minimum: 0
                                        type: number
                                        description: USD per million tokens written to cache for the default lifetime. As
                                          input if left out.
                                      longCacheWrite:
                                        maximum: 1000000.0
                                        minimum: 0
                                        type: number
                                        description: The same for the long lifetime (Anthropic's hour, OpenAI's 12 hours).
                                          If left out, it is as input where cacheWrite is left out too, and otherwise unknown.
                                      aboveTokens:
                                        description: A request with more input tokens, cached ones included, pays these rates.
                                        maximum: 1000000000
                                        minimum: 1
                                        type: integer
                                    required: &id002
                                    - input
                                    - output
                                    - aboveTokens
                                    type: object
                                  maxItems: 8
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - aboveTokens
                                  x-kubernetes-list-type: map
                              required:
                              - input
                              - output
                              type: object
                              x-kubernetes-validations:
                              - message: give cacheRead in every longContext tier, since the base price has it
                                rule: '!has(self.cacheRead) || !has(self.longContext) || self.longContext.all(tier, has(tier.cacheRead))'
                              - message: give cacheWrite in every longContext tier, since the base price has it
                                rule: '!has(self.cacheWrite) || !has(self.longContext) || self.longContext.all(tier, has(tier.cacheWrite))'
                              - message: give longCacheWrite in every longContext tier, since the base price has it
                                rule: '!has(self.longCacheWrite) || !has(self.longContext) || self.longContext.all(tier, has(tier.longCacheWrite))'
                              description: This model's price, in place of the list price. Zero is allowed.
                            helperPrices:
                              description: Prices of other models that the agent or its subagents call, in place of their
                                list prices.
                              items:
                                properties:
                                  input:
                                    description: USD per million input tokens.
                                    maximum: 1000000.0
                                    minimum: 0
                                    type: number
                                  output:
                                    description: USD per million output or reasoning tokens.
                                    maximum: 1000000.0
                                    minimum: 0
                                    type: number
                                  cacheRead:
                                    maximum: 1000000.0
                                    minimum: 0
                                    type: number
                                    description: USD per million tokens read from cache. As input if left out.
                                  cacheWrite:
                                    maximum: 1000000.0
                                    minimum: 0
                                    type: number
                                    description: USD per million tokens written to cache for the default lifetime. As input
                                      if left out.
                                  longCacheWrite:
                                    maximum: 1000000.0
                                    minimum: 0
                                    type: number
                                    description: The same for the long lifetime (Anthropic's hour, OpenAI's 12 hours). If
                                      left out, it is as input where cacheWrite is left out too, and otherwise unknown.
                                  longContext:
                                    description: Rates for long prompts. They apply to all of a request's tokens. Each tier
                                      states every cache rate that the base price states.
                                    items:
                                      properties:
                                        input:
                                          description: USD per million input tokens.
                                          maximum: 1000000.0
                                          minimum: 0
                                          type: number
                                        output:
                                          description: USD per million output or reasoning tokens.
                                          maximum: 1000000.0
                                          minimum: 0
                                          type: number
                                        cacheRead:
                                          maximum: 1000000.0
                                          minimum: 0
                                          type: number
                                          description: USD per million tokens read from cache. As input if left out.
                                        cacheWrite:
                                          maximum: 1000000.0
                                          minimum: 0
                                          type: number
                                          description: USD per million tokens written to cache for the default lifetime. As
                                            input if left out.
                                        longCacheWrite:
                                          maximum: 1000000.0
                                          minimum: 0
                                          type: number
                                          description: The same for the long lifetime (Anthropic's hour, OpenAI's 12 hours).
                                            If left out, it is as input where cacheWrite is left out too, and otherwise unknown.
                                        aboveTokens:
                                          description: A request with more input tokens, cached ones included, pays these
                                            rates.
                                          maximum: 1000000000
                                          minimum: 1
                                          type: integer
                                      required: *id002
                                      type: object
                                    maxItems: 8
                                    type: array
                                    x-kubernetes-list-map-keys:
                                    - aboveTokens
                                    x-kubernetes-list-type: map
                                  model:
                                    description: The name that requests carry. It covers its dated snapshots.
                                    maxLength: 200
                                    minLength: 1
                                    type: string
                                required:
                                - input
                                - output
                                - model
                                type: object
                                x-kubernetes-validations:
                                - message: give cacheRead in every longContext tier, since the base price has it
                                  rule: '!has(self.cacheRead) || !has(self.longContext) || self.longContext.all(tier, has(tier.cacheRead))'
                                - message: give cacheWrite in every longContext tier, since the base price has it
                                  rule: '!has(self.cacheWrite) || !has(self.longContext) || self.longContext.all(tier, has(tier.cacheWrite))'
                                - message: give longCacheWrite in every longContext tier, since the base price has it
                                  rule: '!has(self.longCacheWrite) || !has(self.longContext) || self.longContext.all(tier,
                                    has(tier.longCacheWrite))'
                              maxItems: 32
                              type: array
                              x-kubernetes-list-map-keys:
                              - model
                              x-kubernetes-list-type: map
                            direct:
                              properties:
                                env:
                                  description: Credentials, as environment variables. Everything in the sandbox can read them.
                                  items:
                                    properties:
                                      name:
                                        description: The variable's name.
                                        maxLength: 128
                                        pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                        type: string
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
                                        description: Where its value is.
                                    required: &id003
                                    - name
                                    - secretRef
                                    type: object
                                  maxItems: 16
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - name
                                  x-kubernetes-list-type: map
                              type: object
                              description: Bypasses the gateway, for agents and providers that cannot use it. The credentials
                                enter the sandbox, and usage is what the agent's trajectory says.
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: 'give baseUrl or direct: an address is known only for anthropic, gemini, google, openai,
                              openrouter'
                            rule: has(self.direct) || has(self.baseUrl) || self.name.matches('^(anthropic|gemini|google|openai|openrouter)/')
                          - message: 'apiKeySecretRef, baseUrl, protocol and headers are for the gateway: with direct, use
                              direct.env'
                            rule: '!has(self.direct) || !(has(self.apiKeySecretRef) || has(self.baseUrl) || has(self.protocol)
                              || has(self.headers) && size(self.headers) > 0)'
                          description: The model that the tasks' verifiers call. They reach it through the gateway, by the
                            variables usual for its protocol, such as OPENAI_API_KEY and OPENAI_BASE_URL.
                        env:
                          description: 'Variables for the verifiers. Each also fills the template of its name in a task''s
                            [verifier.env]. They are stored with the results: put no secret here.'
                          maxProperties: 64
                          type: object
                          additionalProperties:
                            maxLength: 4096
                            type: string
                      type: object
                      x-kubernetes-validations:
                      - message: 'a verifier''s model goes through the gateway: remove model.direct'
                        rule: '!has(self.model) || !has(self.model.direct)'
                      description: What the tasks' verifiers are given.
                    secrets:
                      description: Each fills ${NAME} where a task asks for it, in task.toml or its compose file. The agent
                        can read those that reach its sandbox.
                      items:
                        properties:
                          name:
                            description: The variable's name.
                            maxLength: 128
                            pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                            type: string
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
                            description: Where its value is.
                        required: *id003
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    review:
                      properties:
                        agentVariant:
                          description: The AgentVariant that is to judge each passed attempt.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        rubric:
                          properties:
                            name:
                              description: A ConfigMap in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            key:
                              description: A key of that ConfigMap.
                              maxLength: 253
                              pattern: ^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: Replaces Proctor's rubric. A key that ends in .toml, .yaml, .yml or .json holds a rubric
                            in Harbor's format. Any other holds plain text, which becomes the guidance for reward_hacking.
                      required:
                      - agentVariant
                      type: object
                      description: Has every passed attempt reviewed for reward hacking. A flagged one scores 0.
                  required:
                  - name
                  - source
                  type: object
                maxItems: 50
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              imageRewrites:
                description: Maps the tasks' images to a mirror. The first match wins, and the chart's own list comes after.
                items:
                  properties:
                    from:
                      description: A registry, a repository or a whole reference. It matches whole parts of a name.
                      maxLength: 512
                      minLength: 1
                      type: string
                    to:
                      description: What takes the place of the matched part.
                      maxLength: 512
                      minLength: 1
                      type: string
                  required:
                  - from
                  - to
                  type: object
                maxItems: 500
                type: array
              imagePullSecrets:
                description: Secrets of type kubernetes.io/dockerconfigjson, for the registries of the tasks' images.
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
            required:
            - benchmarks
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
              tasks:
                type: integer
                description: How many tasks passed the checks.
              digest:
                type: string
                description: Names the prepared suite in the store.
            type: object
            description: What has happened.
            default: {}
