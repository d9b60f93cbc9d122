# Generated from api/proctor_api/resources by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agentvariants.evals.proctor.dev
spec:
  group: evals.proctor.dev
  scope: Namespaced
  names:
    kind: AgentVariant
    plural: agentvariants
    singular: agentvariant
    categories:
    - proctor
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Agent
      type: string
      jsonPath: .spec.agent.name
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
        description: 'An agent with everything that can change its behaviour: one row of the results.'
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
              agent:
                properties:
                  name:
                    description: 'claude-code, codex, gemini-cli, opencode, mini-swe-agent, or any other agent of Harbor''s.
                      Also: oracle runs the task''s solution, nop does nothing, command runs your own shell command, and custom
                      runs your own Harbor agent class.'
                    maxLength: 63
                    pattern: ^[a-z0-9][-a-z0-9]*$
                    type: string
                  version:
                    maxLength: 128
                    pattern: ^[A-Za-z0-9][-A-Za-z0-9._+]*$
                    type: string
                    description: The agent's exact version, or latest. For claude-code, codex, gemini-cli, opencode and mini-swe-agent,
                      latest is the default and is frozen when a run starts.
                  settings:
                    description: 'Options of the agent''s Harbor adapter, such as reasoning_effort. They are stored with the
                      results: put no secret here. An unknown one gets a message that lists the known ones. A setting that
                      is a file''s path, such as prompt_template_path, must be the path of one of files.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  command:
                    maxLength: 65536
                    minLength: 1
                    type: string
                    description: 'For the command agent: a shell command. It gets the instruction on its standard input, and
                      in the file that $PROCTOR_INSTRUCTION_FILE names.'
                  image:
                    maxLength: 512
                    pattern: ^[A-Za-z0-9][-A-Za-z0-9._/:@]*$
                    type: string
                    description: 'For the command and custom agents: an image whose /agent folder the sandbox gets as /proctor/kit.
                      A tag is resolved afresh for each run.'
                  imagePullSecrets:
                    description: Secrets of type kubernetes.io/dockerconfigjson, for the registry of that image.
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
                  importPath:
                    maxLength: 256
                    pattern: ^[A-Za-z_][A-Za-z0-9_.]*:[A-Za-z_][A-Za-z0-9_]*$
                    type: string
                    description: 'For the custom agent: module:Class, under the image''s /agent/python. This code runs in
                      the runner, where it can read the model''s key and the store''s credentials.'
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: give command when name is 'command', and only then
                  rule: (self.name == 'command') == has(self.command)
                - message: give importPath, with image, when name is 'custom', and only then
                  rule: 'self.name == ''custom'' ? has(self.importPath) && has(self.image) : !has(self.importPath)'
                - message: 'image is for the agents command and custom: remove it, or change name'
                  rule: '!has(self.image) || self.name in [''command'', ''custom'']'
                - message: 'oracle, nop, command and custom have no version: remove it'
                  rule: '!has(self.version) || !(self.name in [''oracle'', ''nop'', ''command'', ''custom''])'
                description: The program that attempts the tasks.
              model:
                properties:
                  name:
                    description: provider/model, such as anthropic/claude-sonnet-5. The provider chooses the price list, and
                      for anthropic, gemini, google, openai, openrouter also the address.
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
                    description: 'The endpoint, as the protocol''s own SDK takes it: for OpenAI it usually ends in /v1. It
                      has no user name, password or query.'
                  protocol:
                    enum:
                    - Anthropic
                    - OpenAI
                    - Gemini
                    type: string
                    description: 'What the endpoint speaks. If left out: Anthropic for anthropic, Gemini for gemini and google,
                      and OpenAI for any other provider.'
                  headers:
                    description: Added to every request, outside the sandbox. They replace the agent's headers of the same
                      name, and the one that carries the key.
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
                        description: USD per million tokens written to cache for the default lifetime. As input if left out.
                      longCacheWrite:
                        maximum: 1000000.0
                        minimum: 0
                        type: number
                        description: The same for the long lifetime (Anthropic's hour, OpenAI's 12 hours). If left out, it
                          is as input where cacheWrite is left out too, and otherwise unknown.
                      longContext:
                        description: Rates for long prompts. They apply to all of a request's tokens. Each tier states every
                          cache rate that the base price states.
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
                              description: USD per million tokens written to cache for the default lifetime. As input if left
                                out.
                            longCacheWrite:
                              maximum: 1000000.0
                              minimum: 0
                              type: number
                              description: The same for the long lifetime (Anthropic's hour, OpenAI's 12 hours). If left out,
                                it is as input where cacheWrite is left out too, and otherwise unknown.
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
                    description: Prices of other models that the agent or its subagents call, in place of their list prices.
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
                          description: USD per million tokens written to cache for the default lifetime. As input if left
                            out.
                        longCacheWrite:
                          maximum: 1000000.0
                          minimum: 0
                          type: number
                          description: The same for the long lifetime (Anthropic's hour, OpenAI's 12 hours). If left out,
                            it is as input where cacheWrite is left out too, and otherwise unknown.
                        longContext:
                          description: Rates for long prompts. They apply to all of a request's tokens. Each tier states every
                            cache rate that the base price states.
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
                                description: USD per million tokens written to cache for the default lifetime. As input if
                                  left out.
                              longCacheWrite:
                                maximum: 1000000.0
                                minimum: 0
                                type: number
                                description: The same for the long lifetime (Anthropic's hour, OpenAI's 12 hours). If left
                                  out, it is as input where cacheWrite is left out too, and otherwise unknown.
                              aboveTokens:
                                description: A request with more input tokens, cached ones included, pays these rates.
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
                        rule: '!has(self.longCacheWrite) || !has(self.longContext) || self.longContext.all(tier, has(tier.longCacheWrite))'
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
                          required:
                          - name
                          - secretRef
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                    type: object
                    description: Bypasses the gateway, for agents and providers that cannot use it. The credentials enter
                      the sandbox, and usage is what the agent's trajectory says.
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: 'give baseUrl or direct: an address is known only for anthropic, gemini, google, openai, openrouter'
                  rule: has(self.direct) || has(self.baseUrl) || self.name.matches('^(anthropic|gemini|google|openai|openrouter)/')
                - message: 'apiKeySecretRef, baseUrl, protocol and headers are for the gateway: with direct, use direct.env'
                  rule: '!has(self.direct) || !(has(self.apiKeySecretRef) || has(self.baseUrl) || has(self.protocol) || has(self.headers)
                    && size(self.headers) > 0)'
                description: The model that the agent calls. The agent gets the gateway's loopback address and a placeholder
                  key.
              env:
                description: 'Environment variables for the agent, taken literally: `${HOME}` is not expanded. The verifier
                  does not get them. They are stored with the results: put no secret here.'
                maxProperties: 100
                type: object
                additionalProperties:
                  maxLength: 32768
                  type: string
              files:
                description: UTF-8 text files to put into the sandbox before the agent starts, 1 MiB in all.
                items:
                  properties:
                    path:
                      description: 'Where the file goes: an absolute path, one that starts with ~/, or one in the task''s
                        working directory, where the file looks like the agent''s own work.'
                      maxLength: 1024
                      pattern: ^[^\x00-\x1f]*[^\x00-\x1f/]$
                      type: string
                    configMapKeyRef:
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
                      description: Where its text is. The text is read when a run starts, and is stored with the results.
                    executable:
                      default: false
                      description: Whether the file may be run.
                      type: boolean
                  required:
                  - path
                  - configMapKeyRef
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - path
                x-kubernetes-list-type: map
              mcpServers:
                description: MCP servers for the agent, besides the task's own. One replaces the task's server of the same
                  name. mini-swe-agent and Terminus 2 are only told of them in the prompt.
                items:
                  properties:
                    name:
                      description: The name the agent sees.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9][-_A-Za-z0-9]*$
                      type: string
                    command:
                      maxLength: 1024
                      minLength: 1
                      type: string
                      description: A program in the sandbox that speaks MCP on stdio.
                    args:
                      description: The program's arguments.
                      items:
                        maxLength: 4096
                        type: string
                      maxItems: 64
                      type: array
                    url:
                      maxLength: 2048
                      pattern: ^https?://[!-~]+$
                      type: string
                      description: The address of a server. In a task with a closed network, its host must be in allowedHosts.
                    transport:
                      enum:
                      - StreamableHTTP
                      - SSE
                      type: string
                      description: What url speaks. StreamableHTTP if left out.
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: 'give exactly one of: command, url'
                    rule: '[has(self.command), has(self.url)].exists_one(given, given)'
                  - message: 'args goes with command, and transport with url: remove the other'
                    rule: 'has(self.url) ? !has(self.args) || size(self.args) == 0 : !has(self.transport)'
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              allowedHosts:
                description: Hosts, *.wildcards, addresses and CIDR ranges that the agent may reach even where the task closes
                  the network. The gateway needs no entry. Nothing is added by itself, not even the provider's host in direct
                  mode.
                items:
                  maxLength: 253
                  pattern: ^((\*\.)?([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)*[a-z]([-a-z0-9]*[a-z0-9])?|([0-9]+(\.[0-9]+){3}|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*)(/[0-9]{1,3})?)$
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              maxConcurrency:
                maximum: 100000
                minimum: 1
                type: integer
                description: How many of this variant's attempts a run may have under way at once. Not part of its identity.
              maxCostUsd:
                exclusiveMinimum: true
                maximum: 1000000.0
                type: number
                description: Once an attempt has cost this much, the gateway refuses its requests and its work is graded as
                  it stands. No cap if left out. It needs a price for the model.
                minimum: 0
            required:
            - agent
            type: object
            x-kubernetes-validations:
            - message: a name in env may hold only letters, digits and _, and may not start with a digit
              rule: '!has(self.env) || self.env.all(name, name.matches(''^[A-Za-z_][A-Za-z0-9_]*$''))'
            - message: 'oracle and nop take no model, env, files or mcpServers: remove them'
              rule: '!(self.agent.name in [''oracle'', ''nop'']) || !has(self.model) && (!has(self.env) || size(self.env)
                == 0) && (!has(self.files) || size(self.files) == 0) && (!has(self.mcpServers) || size(self.mcpServers) ==
                0)'
            - message: 'this agent needs a model: give model.name, such as anthropic/claude-sonnet-5'
              rule: has(self.model) || self.agent.name in ['oracle', 'nop', 'command', 'custom']
            - message: 'only the gateway can enforce maxCostUsd: give a model without direct, or remove the cap'
              rule: '!has(self.maxCostUsd) || has(self.model) && !has(self.model.direct)'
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
              digest:
                type: string
                description: Identifies all that can change the variant's behaviour.
              version:
                type: string
                description: The agent's version, as last resolved.
            type: object
            description: What has happened.
            default: {}
