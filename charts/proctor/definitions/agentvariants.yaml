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
                    description: oracle runs the task's solution, nop does nothing, and command runs your own shell command.
                    maxLength: 63
                    minLength: 1
                    type: string
                  command:
                    maxLength: 65536
                    minLength: 1
                    type: string
                    description: 'For the command agent: a shell command. It gets the instruction on its standard input, and
                      in the file that $PROCTOR_INSTRUCTION_FILE names.'
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: give command when name is 'command', and only then
                  rule: (self.name == 'command') == has(self.command)
                description: The program that attempts the tasks.
              env:
                description: 'Environment variables for the agent. They are stored with the results: put no secret here.'
                maxProperties: 100
                type: object
                additionalProperties:
                  type: string
            required:
            - agent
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
              digest:
                type: string
                description: Identifies all that can change the variant's behaviour.
            type: object
            description: What has happened.
            default: {}
