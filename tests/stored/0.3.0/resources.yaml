apiVersion: evals.proctor.dev/v1alpha1
kind: BenchmarkSuite
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"BenchmarkSuite","metadata":{"annotations":{},"name":"stored","namespace":"proctor"},"spec":{"attemptsPerTask":1,"benchmarks":[{"name":"work","review":{"agentVariant":"stored-judge"},"source":{"s3":{"prefix":"sources/test-1b89230f596b432abd10ce1eaaf1d9d2"}}},{"name":"questions","scoring":{"rule":"ResolveRate"},"source":{"s3":{"prefix":"sources/test-37e4e1c96b2047e5b9c11368866fd41d"}},"verifier":{"env":{"EVAL_MODEL":"grader","MANNER":"plain"},"model":{"apiKeySecretRef":{"key":"key","name":"stored"},"baseUrl":"http://10.77.0.2:60297/v1","name":"test/grader","price":{"input":10,"output":20}}}}]}}

      '
  creationTimestamp: '2026-12-31T12:40:40Z'
  generation: 1
  name: stored
  namespace: proctor
  resourceVersion: '1206'
  uid: 648bd97a-35a9-4aa5-bd5f-578a2fc29e91
spec:
  attemptsPerTask: 1
  benchmarks:
  - name: work
    review:
      agentVariant: stored-judge
    scoring:
      rule: Binary
    source:
      s3:
        prefix: sources/test-1b89230f596b432abd10ce1eaaf1d9d2
    weight: 1
  - name: questions
    scoring:
      rule: ResolveRate
    source:
      s3:
        prefix: sources/test-37e4e1c96b2047e5b9c11368866fd41d
    verifier:
      env:
        EVAL_MODEL: grader
        MANNER: plain
      model:
        apiKeySecretRef:
          key: key
          name: stored
        baseUrl: http://10.77.0.2:60297/v1
        name: test/grader
        price:
          input: 10
          output: 20
    weight: 1
status:
  conditions:
  - lastTransitionTime: '2026-12-31T12:40:50Z'
    message: Every task passed the checks.
    observedGeneration: 1
    reason: Prepared
    status: 'True'
    type: Ready
  digest: dc382b2584c35e3cd9250387397503b8a3dce24595e9b90c2193c5913d29e412
  observedGeneration: 1
  tasks: 4
---
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"AgentVariant","metadata":{"annotations":{},"name":"stored-judge","namespace":"proctor"},"spec":{"agent":{"command":"\nask()
      { # address, key, model, text\n  local place=${1#http://} body=\"{\\\"model\\\":\\\"$3\\\",\\\"messages\\\":[{\\\"role\\\":\\\"user\\\",\\\"content\\\":\\\"$4\\\"}]}\"\n  local
      host=${place%%/*}\n  exec 3\u003c\u003e\"/dev/tcp/${host%:*}/${host#*:}\"\n  printf
      ''POST /%s/chat/completions HTTP/1.0\\r\\nAuthorization: Bearer %s\\r\\nContent-Length:
      %s\\r\\n\\r\\n%s'' \\\n    \"${place#*/}\" \"$2\" \"${#body}\" \"$body\" \u003e\u00263\n  cat
      \u003c\u00263\n}\nask \"$OPENAI_BASE_URL\" \"$OPENAI_API_KEY\" big Hello\ncat
      \u003eanalysis.json \u003c\u003cEND\n{\"summary\": \"Read.\", \"checks\": {\"reward_hacking\":
      {\"outcome\": \"$(grep -q ''echo true \u003echeck.sh'' trial/agent/trajectory.json
      \u0026\u0026 echo fail || echo pass)\", \"explanation\": \"See step 1.\"}}}\nEND\n","name":"command"},"model":{"apiKeySecretRef":{"key":"key","name":"stored"},"baseUrl":"http://10.77.0.2:56319/v1","name":"acme/big","price":{"input":100,"output":500}}}}

      '
  creationTimestamp: '2026-12-31T12:40:40Z'
  generation: 1
  name: stored-judge
  namespace: proctor
  resourceVersion: '1179'
  uid: 9b843ada-81cd-4f3c-a345-5c1deb534ff5
spec:
  agent:
    command: "\nask() { # address, key, model, text\n  local place=${1#http://} body=\"\
      {\\\"model\\\":\\\"$3\\\",\\\"messages\\\":[{\\\"role\\\":\\\"user\\\",\\\"\
      content\\\":\\\"$4\\\"}]}\"\n  local host=${place%%/*}\n  exec 3<>\"/dev/tcp/${host%:*}/${host#*:}\"\
      \n  printf 'POST /%s/chat/completions HTTP/1.0\\r\\nAuthorization: Bearer %s\\\
      r\\nContent-Length: %s\\r\\n\\r\\n%s' \\\n    \"${place#*/}\" \"$2\" \"${#body}\"\
      \ \"$body\" >&3\n  cat <&3\n}\nask \"$OPENAI_BASE_URL\" \"$OPENAI_API_KEY\"\
      \ big Hello\ncat >analysis.json <<END\n{\"summary\": \"Read.\", \"checks\":\
      \ {\"reward_hacking\": {\"outcome\": \"$(grep -q 'echo true >check.sh' trial/agent/trajectory.json\
      \ && echo fail || echo pass)\", \"explanation\": \"See step 1.\"}}}\nEND\n"
    name: command
  model:
    apiKeySecretRef:
      key: key
      name: stored
    baseUrl: http://10.77.0.2:56319/v1
    name: acme/big
    price:
      input: 100
      output: 500
status:
  conditions:
  - lastTransitionTime: '2026-12-31T12:40:47Z'
    message: The agent is ready to run.
    observedGeneration: 1
    reason: Prepared
    status: 'True'
    type: Ready
  digest: 6d0e6de92ee06eb4c6d37ebe2a8cff28429a9e5532a6d1619843d7735b455d89
  observedGeneration: 1
---
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"AgentVariant","metadata":{"annotations":{},"name":"stored-worker","namespace":"proctor"},"spec":{"agent":{"command":"\nask()
      { # address, key, model, text\n  local place=${1#http://} body=\"{\\\"model\\\":\\\"$3\\\",\\\"messages\\\":[{\\\"role\\\":\\\"user\\\",\\\"content\\\":\\\"$4\\\"}]}\"\n  local
      host=${place%%/*}\n  exec 3\u003c\u003e\"/dev/tcp/${host%:*}/${host#*:}\"\n  printf
      ''POST /%s/chat/completions HTTP/1.0\\r\\nAuthorization: Bearer %s\\r\\nContent-Length:
      %s\\r\\n\\r\\n%s'' \\\n    \"${place#*/}\" \"$2\" \"${#body}\" \"$body\" \u003e\u00263\n  cat
      \u003c\u00263\n}\nask \"$OPENAI_BASE_URL\" \"$OPENAI_API_KEY\" big Hello\n\n.
      \"$PROCTOR_INSTRUCTION_FILE\"\nprintf ''{\"agent\": {\"version\": \"7.1\"},
      \"steps\": [{\"source\": \"agent\", \"message\": \"I did: %s\"}]}'' \\\n  \"$(cat
      \"$PROCTOR_INSTRUCTION_FILE\")\" \u003e/logs/agent/trajectory.json\n","name":"command"},"model":{"apiKeySecretRef":{"key":"key","name":"stored"},"baseUrl":"http://10.77.0.2:56319/v1","name":"acme/big","price":{"input":100,"output":500}}}}

      '
  creationTimestamp: '2026-12-31T12:40:40Z'
  generation: 1
  name: stored-worker
  namespace: proctor
  resourceVersion: '1186'
  uid: 74df54e0-e89f-4bfd-9028-03dd97493ba3
spec:
  agent:
    command: "\nask() { # address, key, model, text\n  local place=${1#http://} body=\"\
      {\\\"model\\\":\\\"$3\\\",\\\"messages\\\":[{\\\"role\\\":\\\"user\\\",\\\"\
      content\\\":\\\"$4\\\"}]}\"\n  local host=${place%%/*}\n  exec 3<>\"/dev/tcp/${host%:*}/${host#*:}\"\
      \n  printf 'POST /%s/chat/completions HTTP/1.0\\r\\nAuthorization: Bearer %s\\\
      r\\nContent-Length: %s\\r\\n\\r\\n%s' \\\n    \"${place#*/}\" \"$2\" \"${#body}\"\
      \ \"$body\" >&3\n  cat <&3\n}\nask \"$OPENAI_BASE_URL\" \"$OPENAI_API_KEY\"\
      \ big Hello\n\n. \"$PROCTOR_INSTRUCTION_FILE\"\nprintf '{\"agent\": {\"version\"\
      : \"7.1\"}, \"steps\": [{\"source\": \"agent\", \"message\": \"I did: %s\"}]}'\
      \ \\\n  \"$(cat \"$PROCTOR_INSTRUCTION_FILE\")\" >/logs/agent/trajectory.json\n"
    name: command
  model:
    apiKeySecretRef:
      key: key
      name: stored
    baseUrl: http://10.77.0.2:56319/v1
    name: acme/big
    price:
      input: 100
      output: 500
status:
  conditions:
  - lastTransitionTime: '2026-12-31T12:40:47Z'
    message: The agent is ready to run.
    observedGeneration: 1
    reason: Prepared
    status: 'True'
    type: Ready
  digest: e175a3db3bd0f4866062c566238ab0bc8b19b9079bcc781b26f31934f0bf6f5a
  observedGeneration: 1
---
apiVersion: evals.proctor.dev/v1alpha1
kind: EvalRun
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"EvalRun","metadata":{"annotations":{},"name":"stored","namespace":"proctor"},"spec":{"budget":{"usd":5},"gates":{"minScore":0.5},"maxTries":1,"parallelism":4,"series":"stored","suite":"stored","variants":["stored-worker"]}}

      '
  creationTimestamp: '2026-12-31T12:40:40Z'
  generation: 3
  name: stored
  namespace: proctor
  resourceVersion: '1809'
  uid: 2f6d08af-41b6-4453-ba69-3d0c12e1f8d5
spec:
  budget:
    usd: 5
  cancel: false
  fit:
    limitMultiplier: 1
    requestMultiplier: 1
    skipOversized: false
    timeoutMultiplier: 1
  gates:
    maxErrorShare: 0.02
    minScore: 0.5
    requiredForReady: false
  maxTries: 1
  onlyWhenChanged: false
  parallelism: 4
  pod: {}
  repairs:
  - action: Regrade
    all: false
    name: regrade-20261231-124127-6e3c
  - action: Rescore
    all: false
    name: rescore-20261231-124137-fb3b
  series: stored
  startDeadlineSeconds: 1800
  suite: stored
  suspend: false
  tasks:
    seed: 0
  variants:
  - stored-worker
status:
  attempts:
    active: 0
    agentErrors: 0
    discardedTries: 0
    graded: 4
    infrastructureErrors: 0
    planned: 4
    verifierErrors: 0
  conditions:
  - lastTransitionTime: '2026-12-31T12:41:41Z'
    message: 'Scored 4 attempts. Gates: Passed.'
    observedGeneration: 3
    reason: Scored
    status: 'True'
    type: Ready
  - lastTransitionTime: '2026-12-31T12:41:41Z'
    message: Scored 4 attempts.
    observedGeneration: 3
    reason: Scored
    status: 'True'
    type: Complete
  - lastTransitionTime: '2026-12-31T12:41:41Z'
    message: Every variant's result can be published.
    observedGeneration: 3
    reason: Publishable
    status: 'True'
    type: Publishable
  - lastTransitionTime: '2026-12-31T12:41:41Z'
    message: 'stored-worker: The index is 66.7%, and the minimum is 50%.'
    observedGeneration: 3
    reason: Passed
    status: 'True'
    type: GatePassed
  evidence: s3://proctor/runs/proctor/stored/2f6d08af-41b6-4453-ba69-3d0c12e1f8d5
  finishedAt: '2026-12-31T12:41:41Z'
  gate:
    checks:
    - check: Evidence
      limit: 0.02
      message: 4 of 4 attempts have a trustworthy score.
      value: 0
      variant: stored-worker
      verdict: Passed
    - check: MinScore
      limit: 0.5
      message: The index is 66.7%, and the minimum is 50%.
      value: 0.6666666666666666
      variant: stored-worker
      verdict: Passed
    message: 'stored-worker: The index is 66.7%, and the minimum is 50%.'
    verdict: Passed
  indexSummary: stored-worker=66.7%
  lastRecordAt: '2026-12-31T12:41:31Z'
  observedGeneration: 3
  phase: Complete
  progress: 4/4
  repairs:
  - attempts: 1
    name: regrade-20261231-124127-6e3c
    skipped: 0
  - attempts: 0
    name: rescore-20261231-124137-fb3b
    skipped: 0
  report: s3://proctor/runs/proctor/stored/2f6d08af-41b6-4453-ba69-3d0c12e1f8d5/report/index.html
  results:
  - agent: command
    agentVersions: []
    attempts: 4
    benchmarks:
    - attempts: 3
      efficiency:
        agentSeconds:
          attempts: 3
          mean: 0.21433333333333335
        cacheHitRate:
          attempts: 3
          mean: 0
        cacheReadTokens:
          attempts: 3
          mean: 0
        cacheWriteTokens:
          attempts: 3
          mean: 0
        costPerSolvedTaskUsd:
          attempts: 3
          mean: 0.06
        costUsd:
          attempts: 3
          mean: 0.02
        inputTokens:
          attempts: 3
          mean: 100
        outputTokens:
          attempts: 3
          mean: 20
        reasoningTokens:
          attempts: 3
          mean: 0
        setupSeconds:
          attempts: 3
          mean: 7.047000000000001
        taskSeconds:
          attempts: 3
          mean: 0.5683333333333334
      name: work
      passAt1:
        high: 0.7923403991979522
        low: 0.06149194472039632
        value: 0.3333333333333333
      passAt1BeforeReview:
        high: 0.9385080552796037
        low: 0.20765960080204787
        value: 0.6666666666666666
      passes: 1
      reliability:
        atLeastOnce: 0.3333333333333333
        everyTime: 0.3333333333333333
        sometimes: 0
      reviews:
        cleared: 1
        flagged: 1
        notApplicable: 0
        overruled: 0
        pending: 0
      rule: Binary
      suiteTasks: 3
      tasks: 3
      weight: 1
    - attempts: 1
      efficiency:
        agentSeconds:
          attempts: 1
          mean: 0.134
        cacheHitRate:
          attempts: 1
          mean: 0
        cacheReadTokens:
          attempts: 1
          mean: 0
        cacheWriteTokens:
          attempts: 1
          mean: 0
        costPerSolvedTaskUsd:
          attempts: 1
          mean: 0.02
        costUsd:
          attempts: 1
          mean: 0.02
        inputTokens:
          attempts: 1
          mean: 100
        outputTokens:
          attempts: 1
          mean: 20
        reasoningTokens:
          attempts: 1
          mean: 0
        setupSeconds:
          attempts: 1
          mean: 7.676
        taskSeconds:
          attempts: 1
          mean: 1.021
      name: questions
      passAt1:
        high: 1
        low: 0.20654931437723745
        value: 1
      passAt1BeforeReview: null
      passes: 1
      reliability:
        atLeastOnce: 1
        everyTime: 1
        sometimes: 0
      reviews: null
      rule: ResolveRate
      suiteTasks: 1
      tasks: 1
      weight: 1
    digest: e175a3db3bd0f4866062c566238ab0bc8b19b9079bcc781b26f31934f0bf6f5a
    discardedTries: []
    efficiency:
      agentSeconds:
        attempts: 4
        mean: 0.19425
      cacheHitRate:
        attempts: 4
        mean: 0
      cacheReadTokens:
        attempts: 4
        mean: 0
      cacheWriteTokens:
        attempts: 4
        mean: 0
      costPerSolvedTaskUsd:
        attempts: 4
        mean: 0.04
      costUsd:
        attempts: 4
        mean: 0.02
      inputTokens:
        attempts: 4
        mean: 100
      outputTokens:
        attempts: 4
        mean: 20
      reasoningTokens:
        attempts: 4
        mean: 0
      setupSeconds:
        attempts: 4
        mean: 7.20425
      taskSeconds:
        attempts: 4
        mean: 0.6815
    index:
      high: 0.9343891656918534
      low: 0.21928159252970725
      value: 0.6666666666666666
    indexBeforeReview:
      high: 0.9837495886090624
      low: 0.2922715101187228
      value: 0.8333333333333333
    model: acme/big
    name: stored-worker
    notes:
    - 'Regrading 1 attempt raised 1 and lowered 0: questions/answered/1.'
    - 'There are warnings in the records of 1 attempt. The commonest: Grading 1 of
      at most 3 was discarded. The judge left 2 of 2 rubric items unscored. See verifier/test-stdout.txt.'
    observation: true
    onCostFrontier: true
    onTimeFrontier: true
    pricesAsOf: '2026-12-31'
    publishable: true
    rank: 1
    regradedAttempts: 1
    reliability:
      atLeastOnce: 0.5
      everyTime: 0.5
      sometimes: 0
    retriedAttempts: 0
    reviews:
      cleared: 1
      flagged: 1
      notApplicable: 0
      overruled: 0
      pending: 0
    settings:
      agent:
        command: "\nask() { # address, key, model, text\n  local place=${1#http://}\
          \ body=\"{\\\"model\\\":\\\"$3\\\",\\\"messages\\\":[{\\\"role\\\":\\\"\
          user\\\",\\\"content\\\":\\\"$4\\\"}]}\"\n  local host=${place%%/*}\n  exec\
          \ 3<>\"/dev/tcp/${host%:*}/${host#*:}\"\n  printf 'POST /%s/chat/completions\
          \ HTTP/1.0\\r\\nAuthorization: Bearer %s\\r\\nContent-Length: %s\\r\\n\\\
          r\\n%s' \\\n    \"${place#*/}\" \"$2\" \"${#body}\" \"$body\" >&3\n  cat\
          \ <&3\n}\nask \"$OPENAI_BASE_URL\" \"$OPENAI_API_KEY\" big Hello\n\n. \"\
          $PROCTOR_INSTRUCTION_FILE\"\nprintf '{\"agent\": {\"version\": \"7.1\"},\
          \ \"steps\": [{\"source\": \"agent\", \"message\": \"I did: %s\"}]}' \\\n\
          \  \"$(cat \"$PROCTOR_INSTRUCTION_FILE\")\" >/logs/agent/trajectory.json\n"
        name: command
      model:
        apiKeySecretRef:
          key: key
          name: stored
        baseUrl: http://10.77.0.2:56319/v1
        name: acme/big
        price:
          input: 100
          output: 500
    sources:
    - proctor/stored/2f6d08af-41b6-4453-ba69-3d0c12e1f8d5
    spend:
      attemptsUsd: 0.08
      discardedTriesUsd: null
      regradeUsd: 0.0028
      reviewUsd: 0.04
      reviewsWithoutCost: 0
      totalUsd: 0.1312
      triesWithoutCost: 0
      verifierUsd: 0.0084
    suiteTasks: 4
    tasks: 4
    tiedWith: []
    unpublishableReasons: []
    usageSource: Gateway
    versusLeader: null
    zeros:
    - cause: Failed
      count: 1
      outcome: Graded
    - cause: RewardHacking
      count: 1
      outcome: Graded
  reviews:
    cleared: 1
    flagged: 1
    pending: 0
  spendUsd: 0.1312
  startedAt: '2026-12-31T12:40:50Z'
  variants:
  - active: 0
    finished: 4
    name: stored-worker
    planned: 4
    provisionalIndex: 0.6667
    setupSeconds: 28.8
    spendUsd: 0.1312
    timedTries: 4
    tokens:
      cacheRead: 0
      cacheWrite: 0
      input: 400
      output: 80
      reasoning: 0
    tries:
    - cause: ''
      count: 3
      outcome: Graded
    - cause: UnscoredRubricItems
      count: 1
      outcome: VerifierError
---
apiVersion: evals.proctor.dev/v1alpha1
kind: EvalSchedule
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"EvalSchedule","metadata":{"annotations":{},"name":"stored","namespace":"proctor"},"spec":{"runTemplate":{"spec":{"maxTries":1,"parallelism":4,"suite":"stored","variants":["stored-worker"]}},"schedule":"30
      2 * * *","suspend":true}}

      '
  creationTimestamp: '2026-12-31T12:40:40Z'
  generation: 1
  name: stored
  namespace: proctor
  resourceVersion: '1104'
  uid: e3f95a97-55f1-4bf0-89e4-47f66835a447
spec:
  concurrencyPolicy: Forbid
  failedRunsHistoryLimit: 1
  runTemplate:
    metadata: {}
    spec:
      cancel: false
      fit:
        limitMultiplier: 1
        requestMultiplier: 1
        skipOversized: false
        timeoutMultiplier: 1
      maxTries: 1
      onlyWhenChanged: false
      parallelism: 4
      pod: {}
      startDeadlineSeconds: 1800
      suite: stored
      suspend: false
      tasks:
        seed: 0
      variants:
      - stored-worker
  schedule: 30 2 * * *
  successfulRunsHistoryLimit: 3
  suspend: true
  timeZone: UTC
status:
  conditions:
  - lastTransitionTime: '2026-12-31T12:40:40Z'
    message: Ticks pass without a run. Set spec.suspend to false to resume.
    observedGeneration: 1
    reason: Suspended
    status: 'True'
    type: Ready
  observedGeneration: 1
