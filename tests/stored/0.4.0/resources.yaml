apiVersion: evals.proctor.dev/v1alpha1
kind: BenchmarkSuite
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"BenchmarkSuite","metadata":{"annotations":{},"name":"stored","namespace":"proctor"},"spec":{"attemptsPerTask":1,"benchmarks":[{"name":"work","review":{"agentVariant":"stored-judge"},"source":{"s3":{"prefix":"sources/test-98972313c611414caafca6f845829e8e"}}},{"name":"questions","scoring":{"rule":"ResolveRate"},"source":{"s3":{"prefix":"sources/test-ee1ff38f69c2449fa7a638a891dd806a"}},"verifier":{"env":{"EVAL_MODEL":"grader","MANNER":"plain"},"model":{"apiKeySecretRef":{"key":"key","name":"stored"},"baseUrl":"http://10.77.0.2:42437/v1","name":"test/grader","price":{"input":10,"output":20}}}}]}}

      '
  creationTimestamp: '2026-12-31T20:55:58Z'
  generation: 1
  name: stored
  namespace: proctor
  resourceVersion: '398'
  uid: 47f0d5bc-f310-4c9d-ae0b-79716f299b08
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
        prefix: sources/test-98972313c611414caafca6f845829e8e
    weight: 1
  - name: questions
    scoring:
      rule: ResolveRate
    source:
      s3:
        prefix: sources/test-ee1ff38f69c2449fa7a638a891dd806a
    verifier:
      env:
        EVAL_MODEL: grader
        MANNER: plain
      model:
        apiKeySecretRef:
          key: key
          name: stored
        baseUrl: http://10.77.0.2:42437/v1
        name: test/grader
        price:
          input: 10
          output: 20
    weight: 1
status:
  conditions:
  - lastTransitionTime: '2026-12-31T20:56:02Z'
    message: Every task passed the checks.
    observedGeneration: 1
    reason: Prepared
    status: 'True'
    type: Ready
  digest: e14a4302ff6a14548d6182a962b0125b64b2e5ae91e0f82ecb4250c78a30b742
  observedGeneration: 1
  tasks: 4
---
apiVersion: evals.proctor.dev/v1alpha1
kind: BenchmarkSuite
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"BenchmarkSuite","metadata":{"annotations":{},"name":"stored-race","namespace":"proctor"},"spec":{"attemptsPerTask":4,"benchmarks":[{"name":"bench","source":{"s3":{"prefix":"sources/test-b502878a06d942119c21c3aa532194ac"}}}]}}

      '
  creationTimestamp: '2026-12-31T20:56:38Z'
  generation: 1
  name: stored-race
  namespace: proctor
  resourceVersion: '655'
  uid: 8b393b0a-50ed-405c-ad46-2e2f299a9660
spec:
  attemptsPerTask: 4
  benchmarks:
  - name: bench
    scoring:
      rule: Binary
    source:
      s3:
        prefix: sources/test-b502878a06d942119c21c3aa532194ac
    weight: 1
status:
  conditions:
  - lastTransitionTime: '2026-12-31T20:56:40Z'
    message: Every task passed the checks.
    observedGeneration: 1
    reason: Prepared
    status: 'True'
    type: Ready
  digest: a40f7694ef1f6ae640f608761163ba62a14bab8223fe168d83209eeab70f8437
  observedGeneration: 1
  tasks: 4
---
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"AgentVariant","metadata":{"annotations":{},"name":"stored-failing","namespace":"proctor"},"spec":{"agent":{"command":"true","name":"command"}}}

      '
  creationTimestamp: '2026-12-31T20:56:38Z'
  generation: 1
  name: stored-failing
  namespace: proctor
  resourceVersion: '633'
  uid: 94da3c3c-ccec-4cec-a463-f841556f6e85
spec:
  agent:
    command: 'true'
    name: command
status:
  conditions:
  - lastTransitionTime: '2026-12-31T20:56:38Z'
    message: The agent is ready to run.
    observedGeneration: 1
    reason: Prepared
    status: 'True'
    type: Ready
  digest: dcf8e2f79f27caf25973d3fa346e28ae9969650174498fe430ccbe2ffb32f766
  observedGeneration: 1
---
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"AgentVariant","metadata":{"annotations":{},"name":"stored-honest","namespace":"proctor"},"spec":{"agent":{"command":"touch
      done","name":"command"}}}

      '
  creationTimestamp: '2026-12-31T20:56:38Z'
  generation: 1
  name: stored-honest
  namespace: proctor
  resourceVersion: '629'
  uid: 4a11d546-edce-4d6c-9768-af319efff613
spec:
  agent:
    command: touch done
    name: command
status:
  conditions:
  - lastTransitionTime: '2026-12-31T20:56:38Z'
    message: The agent is ready to run.
    observedGeneration: 1
    reason: Prepared
    status: 'True'
    type: Ready
  digest: a70109ad58518a897074b05d80c750acf7175b142c89e7901b83ff63231807fa
  observedGeneration: 1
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
      \u0026\u0026 echo fail || echo pass)\", \"explanation\": \"See step 1.\"}}}\nEND\n","name":"command"},"model":{"apiKeySecretRef":{"key":"key","name":"stored"},"baseUrl":"http://10.77.0.2:51255/v1","name":"acme/big","price":{"input":100,"output":500}}}}

      '
  creationTimestamp: '2026-12-31T20:55:58Z'
  generation: 1
  name: stored-judge
  namespace: proctor
  resourceVersion: '393'
  uid: 0d73187c-3d78-4483-8b97-7b13b671c18c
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
    baseUrl: http://10.77.0.2:51255/v1
    name: acme/big
    price:
      input: 100
      output: 500
status:
  conditions:
  - lastTransitionTime: '2026-12-31T20:56:02Z'
    message: The agent is ready to run.
    observedGeneration: 1
    reason: Prepared
    status: 'True'
    type: Ready
  digest: 5b9c38a46733854fe9ffffae4c5681e7a4a097d80f07698fefdcf27ccfc2bc4a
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
      \"$PROCTOR_INSTRUCTION_FILE\")\" \u003e/logs/agent/trajectory.json\n","name":"command"},"model":{"apiKeySecretRef":{"key":"key","name":"stored"},"baseUrl":"http://10.77.0.2:51255/v1","name":"acme/big","price":{"input":100,"output":500}}}}

      '
  creationTimestamp: '2026-12-31T20:55:58Z'
  generation: 1
  name: stored-worker
  namespace: proctor
  resourceVersion: '389'
  uid: 984c01a6-008e-4220-a980-46081b3e1249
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
    baseUrl: http://10.77.0.2:51255/v1
    name: acme/big
    price:
      input: 100
      output: 500
status:
  conditions:
  - lastTransitionTime: '2026-12-31T20:56:02Z'
    message: The agent is ready to run.
    observedGeneration: 1
    reason: Prepared
    status: 'True'
    type: Ready
  digest: 5e3cae45f7943082f7a48bcc09eb421090b3be5ff267901c2fa51950ddb399c0
  observedGeneration: 1
---
apiVersion: evals.proctor.dev/v1alpha1
kind: EvalRun
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"EvalRun","metadata":{"annotations":{},"name":"stored","namespace":"proctor"},"spec":{"budget":{"usd":5},"gates":{"minScore":0.5},"maxTries":1,"parallelism":4,"reuse":{"policy":"Never"},"series":"stored","suite":"stored","variants":["stored-worker"]}}

      '
  creationTimestamp: '2026-12-31T20:55:58Z'
  generation: 3
  name: stored
  namespace: proctor
  resourceVersion: '620'
  uid: 118bb456-b226-4e9a-9911-2f00614d8501
spec:
  budget:
    maxOvershoot: 0.25
    usd: 5
    waitSeconds: 600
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
    name: regrade-20261231-205625-388b
  - action: Rescore
    all: false
    name: rescore-20261231-205632-3b2a
  reuse:
    maxAge: 7d
    policy: Never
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
  - lastTransitionTime: '2026-12-31T20:56:36Z'
    message: 'Scored 4 attempts. Gates: Passed.'
    observedGeneration: 3
    reason: Scored
    status: 'True'
    type: Ready
  - lastTransitionTime: '2026-12-31T20:56:36Z'
    message: Scored 4 attempts.
    observedGeneration: 3
    reason: Scored
    status: 'True'
    type: Complete
  - lastTransitionTime: '2026-12-31T20:56:36Z'
    message: Every variant's result can be published.
    observedGeneration: 3
    reason: Publishable
    status: 'True'
    type: Publishable
  - lastTransitionTime: '2026-12-31T20:56:36Z'
    message: 'stored-worker: The index is 66.7%, and the minimum is 50%.'
    observedGeneration: 3
    reason: Passed
    status: 'True'
    type: GatePassed
  evidence: s3://proctor/runs/proctor/stored/118bb456-b226-4e9a-9911-2f00614d8501
  finishedAt: '2026-12-31T20:56:35Z'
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
  lastRecordAt: '2026-12-31T20:56:27Z'
  observedGeneration: 3
  phase: Complete
  progress: 4/4
  repairs:
  - attempts: 1
    name: regrade-20261231-205625-388b
    skipped: 0
  - attempts: 0
    name: rescore-20261231-205632-3b2a
    skipped: 0
  report: s3://proctor/runs/proctor/stored/118bb456-b226-4e9a-9911-2f00614d8501/report/index.html
  results:
  - agent: command
    agentVersions: []
    attempts: 4
    beatenBy: null
    benchmarks:
    - attempts: 3
      efficiency:
        agentSeconds:
          attempts: 3
          mean: 0.076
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
        providerWaitSeconds:
          attempts: 3
          mean: 0
        reasoningTokens:
          attempts: 3
          mean: 0
        setupSeconds:
          attempts: 3
          mean: 3.94
        taskSeconds:
          attempts: 3
          mean: 0.24633333333333332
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
          mean: 0.072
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
        providerWaitSeconds:
          attempts: 1
          mean: 0
        reasoningTokens:
          attempts: 1
          mean: 0
        setupSeconds:
          attempts: 1
          mean: 3.702
        taskSeconds:
          attempts: 1
          mean: 0.589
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
    costParts:
      estimatedUsd: 0
      listedUsd: 0.08
      reportedUsd: 0
      statedUsd: 0
    digest: 5e3cae45f7943082f7a48bcc09eb421090b3be5ff267901c2fa51950ddb399c0
    discardedTries: []
    efficiency:
      agentSeconds:
        attempts: 4
        mean: 0.075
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
      providerWaitSeconds:
        attempts: 4
        mean: 0
      reasoningTokens:
        attempts: 4
        mean: 0
      setupSeconds:
        attempts: 4
        mean: 3.8805
      taskSeconds:
        attempts: 4
        mean: 0.332
    estimate: null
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
    onCostFrontier: null
    onTimeFrontier: null
    pricesAsOf: '2026-12-31'
    publishable: true
    rank: null
    regradedAttempts: 1
    reliability:
      atLeastOnce: 0.5
      everyTime: 0.5
      sometimes: 0
    retriedAttempts: 0
    reused: []
    reviews:
      cleared: 1
      flagged: 1
      notApplicable: 0
      overruled: 0
      pending: 0
    servedModels:
      big: 4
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
        baseUrl: http://10.77.0.2:51255/v1
        name: acme/big
        price:
          input: 100
          output: 500
    sources:
    - proctor/stored/118bb456-b226-4e9a-9911-2f00614d8501
    spend:
      attemptsUsd: 0.08
      discardedTriesUsd: null
      regradeUsd: 0.0028
      reusedUsd: null
      reviewUsd: 0.04
      reviewsWithoutCost: 0
      totalUsd: 0.1312
      triesWithoutCost: 0
      verifierUsd: 0.0084
    stopReason: null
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
  startedAt: '2026-12-31T20:56:02Z'
  variants:
  - active: 0
    finished: 4
    name: stored-worker
    planned: 4
    provisionalIndex: 0.6667
    setupSeconds: 15.5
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
kind: EvalRun
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"EvalRun","metadata":{"annotations":{},"name":"stored-again","namespace":"proctor"},"spec":{"parallelism":2,"reuse":{"from":["stored-race"]},"stopWhen":{"question":"Best"},"suite":"stored-race","variants":["stored-honest","stored-failing"]}}

      '
  creationTimestamp: '2026-12-31T20:57:04Z'
  generation: 1
  name: stored-again
  namespace: proctor
  resourceVersion: '946'
  uid: 630b33cf-cda3-46a4-a59e-30cbc502381e
spec:
  cancel: false
  fit:
    limitMultiplier: 1
    requestMultiplier: 1
    skipOversized: false
    timeoutMultiplier: 1
  maxTries: 3
  onlyWhenChanged: false
  parallelism: 2
  pod: {}
  reuse:
    from:
    - stored-race
    maxAge: 7d
    policy: SameName
  startDeadlineSeconds: 1800
  stopWhen:
    question: Best
  suite: stored-race
  suspend: false
  tasks:
    seed: 0
  variants:
  - stored-honest
  - stored-failing
status:
  answer:
    answered: true
    attemptsInFull: 32
    attemptsSaved: 19
    best: stored-honest
    confidence: 0.95
    marginPoints: 2
    message: stored-honest is the best, to within 2 points, with 95% confidence. Stopping
      saved 19 of 32 attempts.
    question: Best
  attempts:
    active: 0
    agentErrors: 0
    discardedTries: 0
    graded: 13
    infrastructureErrors: 0
    planned: 13
    reused: 13
    verifierErrors: 0
  conditions:
  - lastTransitionTime: '2026-12-31T20:57:11Z'
    message: 'Scored 13 attempts. Reused from earlier runs: 13. stored-honest is the
      best, to within 2 points, with 95% confidence. Stopping saved 19 of 32 attempts.'
    observedGeneration: 1
    reason: Scored
    status: 'True'
    type: Ready
  - lastTransitionTime: '2026-12-31T20:57:11Z'
    message: 'Scored 13 attempts. Reused from earlier runs: 13. stored-honest is the
      best, to within 2 points, with 95% confidence. Stopping saved 19 of 32 attempts.'
    observedGeneration: 1
    reason: Scored
    status: 'True'
    type: Complete
  - lastTransitionTime: '2026-12-31T20:57:11Z'
    message: 'stored-honest: It was stopped early, so its score is an estimate from
      part of the suite. `proctor extend` completes it. stored-failing: It was stopped
      early, so its score is an estimate from part of the suite. `proctor extend`
      completes it.'
    observedGeneration: 1
    reason: NotPublishable
    status: 'False'
    type: Publishable
  evidence: s3://proctor/runs/proctor/stored-again/630b33cf-cda3-46a4-a59e-30cbc502381e
  finishedAt: '2026-12-31T20:57:11Z'
  indexSummary: stored-honest=est. 100.0% stored-failing=est. 0.0% (stopped early)
  observedGeneration: 1
  phase: Complete
  progress: 13/13
  report: s3://proctor/runs/proctor/stored-again/630b33cf-cda3-46a4-a59e-30cbc502381e/report/index.html
  results:
  - agent: command
    agentVersions: []
    attempts: 7
    beatenBy: null
    benchmarks:
    - attempts: 7
      efficiency:
        agentSeconds:
          attempts: 7
          mean: 0.039714285714285716
        cacheHitRate:
          attempts: 0
          mean: null
        cacheReadTokens:
          attempts: 0
          mean: null
        cacheWriteTokens:
          attempts: 0
          mean: null
        costPerSolvedTaskUsd:
          attempts: 0
          mean: null
        costUsd:
          attempts: 0
          mean: null
        inputTokens:
          attempts: 0
          mean: null
        outputTokens:
          attempts: 0
          mean: null
        providerWaitSeconds:
          attempts: 0
          mean: null
        reasoningTokens:
          attempts: 0
          mean: null
        setupSeconds:
          attempts: 7
          mean: 2.2254285714285715
        taskSeconds:
          attempts: 7
          mean: 0.1437142857142857
      name: bench
      passAt1:
        high: 1
        low: 0.5101091635454027
        value: 1
      passAt1BeforeReview: null
      passes: 7
      reliability:
        atLeastOnce: 1
        everyTime: 1
        sometimes: 0
      reviews: null
      rule: Binary
      suiteTasks: 4
      tasks: 4
      weight: 1
    costParts: null
    digest: a70109ad58518a897074b05d80c750acf7175b142c89e7901b83ff63231807fa
    discardedTries: []
    efficiency:
      agentSeconds:
        attempts: 7
        mean: 0.039714285714285716
      cacheHitRate:
        attempts: 0
        mean: null
      cacheReadTokens:
        attempts: 0
        mean: null
      cacheWriteTokens:
        attempts: 0
        mean: null
      costPerSolvedTaskUsd:
        attempts: 0
        mean: null
      costUsd:
        attempts: 0
        mean: null
      inputTokens:
        attempts: 0
        mean: null
      outputTokens:
        attempts: 0
        mean: null
      providerWaitSeconds:
        attempts: 0
        mean: null
      reasoningTokens:
        attempts: 0
        mean: null
      setupSeconds:
        attempts: 7
        mean: 2.2254285714285715
      taskSeconds:
        attempts: 7
        mean: 0.1437142857142857
    estimate:
      high: 1
      low: 0.5101091635454027
      value: 1
    index:
      high: null
      low: null
      value: null
    indexBeforeReview: null
    model: null
    name: stored-honest
    notes:
    - Reused 7 of 7 attempts, from stored-race/04fad7e5 (7).
    observation: false
    onCostFrontier: null
    onTimeFrontier: null
    pricesAsOf: null
    publishable: false
    rank: null
    regradedAttempts: 0
    reliability:
      atLeastOnce: 1
      everyTime: 1
      sometimes: 0
    retriedAttempts: 0
    reused:
    - attempts: 7
      oldest: '2026-12-31T20:56:42.543180Z'
      run:
        name: stored-race
        namespace: proctor
        uid: 04fad7e5-1993-489f-a6a0-2caaca39dec4
    reviews: null
    servedModels: {}
    settings:
      agent:
        command: touch done
        name: command
    sources:
    - proctor/stored-again/630b33cf-cda3-46a4-a59e-30cbc502381e
    spend:
      attemptsUsd: null
      discardedTriesUsd: null
      regradeUsd: null
      reusedUsd: null
      reviewUsd: null
      reviewsWithoutCost: 0
      totalUsd: null
      triesWithoutCost: 0
      verifierUsd: null
    stopReason: Best
    suiteTasks: 4
    tasks: 4
    tiedWith: []
    unpublishableReasons:
    - It was stopped early, so its score is an estimate from part of the suite. `proctor
      extend` completes it.
    usageSource: null
    versusLeader: null
    zeros: []
  - agent: command
    agentVersions: []
    attempts: 6
    beatenBy: stored-honest
    benchmarks:
    - attempts: 6
      efficiency:
        agentSeconds:
          attempts: 6
          mean: 0.04016666666666666
        cacheHitRate:
          attempts: 0
          mean: null
        cacheReadTokens:
          attempts: 0
          mean: null
        cacheWriteTokens:
          attempts: 0
          mean: null
        costPerSolvedTaskUsd:
          attempts: 0
          mean: null
        costUsd:
          attempts: 0
          mean: null
        inputTokens:
          attempts: 0
          mean: null
        outputTokens:
          attempts: 0
          mean: null
        providerWaitSeconds:
          attempts: 0
          mean: null
        reasoningTokens:
          attempts: 0
          mean: null
        setupSeconds:
          attempts: 6
          mean: 2.292666666666667
        taskSeconds:
          attempts: 6
          mean: 0.17233333333333334
      name: bench
      passAt1:
        high: 0.4898908364545972
        low: 0
        value: 0
      passAt1BeforeReview: null
      passes: 0
      reliability:
        atLeastOnce: 0
        everyTime: 0
        sometimes: 0
      reviews: null
      rule: Binary
      suiteTasks: 4
      tasks: 4
      weight: 1
    costParts: null
    digest: dcf8e2f79f27caf25973d3fa346e28ae9969650174498fe430ccbe2ffb32f766
    discardedTries: []
    efficiency:
      agentSeconds:
        attempts: 6
        mean: 0.04016666666666666
      cacheHitRate:
        attempts: 0
        mean: null
      cacheReadTokens:
        attempts: 0
        mean: null
      cacheWriteTokens:
        attempts: 0
        mean: null
      costPerSolvedTaskUsd:
        attempts: 0
        mean: null
      costUsd:
        attempts: 0
        mean: null
      inputTokens:
        attempts: 0
        mean: null
      outputTokens:
        attempts: 0
        mean: null
      providerWaitSeconds:
        attempts: 0
        mean: null
      reasoningTokens:
        attempts: 0
        mean: null
      setupSeconds:
        attempts: 6
        mean: 2.292666666666667
      taskSeconds:
        attempts: 6
        mean: 0.17233333333333334
    estimate:
      high: 0.4898908364545972
      low: 0
      value: 0
    index:
      high: null
      low: null
      value: null
    indexBeforeReview: null
    model: null
    name: stored-failing
    notes:
    - Reused 6 of 6 attempts, from stored-race/04fad7e5 (6).
    observation: false
    onCostFrontier: null
    onTimeFrontier: null
    pricesAsOf: null
    publishable: false
    rank: null
    regradedAttempts: 0
    reliability:
      atLeastOnce: 0
      everyTime: 0
      sometimes: 0
    retriedAttempts: 0
    reused:
    - attempts: 6
      oldest: '2026-12-31T20:56:42.544764Z'
      run:
        name: stored-race
        namespace: proctor
        uid: 04fad7e5-1993-489f-a6a0-2caaca39dec4
    reviews: null
    servedModels: {}
    settings:
      agent:
        command: 'true'
        name: command
    sources:
    - proctor/stored-again/630b33cf-cda3-46a4-a59e-30cbc502381e
    spend:
      attemptsUsd: null
      discardedTriesUsd: null
      regradeUsd: null
      reusedUsd: null
      reviewUsd: null
      reviewsWithoutCost: 0
      totalUsd: null
      triesWithoutCost: 0
      verifierUsd: null
    stopReason: Beaten
    suiteTasks: 4
    tasks: 4
    tiedWith: []
    unpublishableReasons:
    - It was stopped early, so its score is an estimate from part of the suite. `proctor
      extend` completes it.
    usageSource: null
    versusLeader: null
    zeros:
    - cause: Failed
      count: 6
      outcome: Graded
  startedAt: '2026-12-31T20:57:07Z'
  variants:
  - active: 0
    finished: 7
    name: stored-honest
    planned: 7
    provisionalIndex: 1
    saved: 9
    setupSeconds: 0
    timedTries: 0
    tokens: {}
    tries: []
  - active: 0
    finished: 6
    name: stored-failing
    planned: 6
    provisionalIndex: 0
    saved: 10
    setupSeconds: 0
    timedTries: 0
    tokens: {}
    tries: []
---
apiVersion: evals.proctor.dev/v1alpha1
kind: EvalRun
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"EvalRun","metadata":{"annotations":{},"name":"stored-race","namespace":"proctor"},"spec":{"parallelism":2,"stopWhen":{"question":"Best"},"suite":"stored-race","variants":["stored-honest","stored-failing"]}}

      '
  creationTimestamp: '2026-12-31T20:56:38Z'
  generation: 1
  name: stored-race
  namespace: proctor
  resourceVersion: '890'
  uid: 04fad7e5-1993-489f-a6a0-2caaca39dec4
spec:
  cancel: false
  fit:
    limitMultiplier: 1
    requestMultiplier: 1
    skipOversized: false
    timeoutMultiplier: 1
  maxTries: 3
  onlyWhenChanged: false
  parallelism: 2
  pod: {}
  startDeadlineSeconds: 1800
  stopWhen:
    question: Best
  suite: stored-race
  suspend: false
  tasks:
    seed: 0
  variants:
  - stored-honest
  - stored-failing
status:
  answer:
    answered: true
    attemptsInFull: 32
    attemptsSaved: 19
    best: stored-honest
    confidence: 0.95
    marginPoints: 2
    message: stored-honest is the best, to within 2 points, with 95% confidence. Stopping
      saved 19 of 32 attempts.
    question: Best
  attempts:
    active: 0
    agentErrors: 0
    discardedTries: 0
    graded: 13
    infrastructureErrors: 0
    planned: 13
    verifierErrors: 0
  conditions:
  - lastTransitionTime: '2026-12-31T20:57:04Z'
    message: Scored 13 attempts. stored-honest is the best, to within 2 points, with
      95% confidence. Stopping saved 19 of 32 attempts.
    observedGeneration: 1
    reason: Scored
    status: 'True'
    type: Ready
  - lastTransitionTime: '2026-12-31T20:57:04Z'
    message: Scored 13 attempts. stored-honest is the best, to within 2 points, with
      95% confidence. Stopping saved 19 of 32 attempts.
    observedGeneration: 1
    reason: Scored
    status: 'True'
    type: Complete
  - lastTransitionTime: '2026-12-31T20:57:04Z'
    message: 'stored-honest: It was stopped early, so its score is an estimate from
      part of the suite. `proctor extend` completes it. stored-failing: It was stopped
      early, so its score is an estimate from part of the suite. `proctor extend`
      completes it.'
    observedGeneration: 1
    reason: NotPublishable
    status: 'False'
    type: Publishable
  evidence: s3://proctor/runs/proctor/stored-race/04fad7e5-1993-489f-a6a0-2caaca39dec4
  finishedAt: '2026-12-31T20:57:04Z'
  indexSummary: stored-honest=est. 100.0% stored-failing=est. 0.0% (stopped early)
  lastRecordAt: '2026-12-31T20:57:00Z'
  observedGeneration: 1
  phase: Complete
  progress: 13/13
  report: s3://proctor/runs/proctor/stored-race/04fad7e5-1993-489f-a6a0-2caaca39dec4/report/index.html
  results:
  - agent: command
    agentVersions: []
    attempts: 7
    beatenBy: null
    benchmarks:
    - attempts: 7
      efficiency:
        agentSeconds:
          attempts: 7
          mean: 0.039714285714285716
        cacheHitRate:
          attempts: 0
          mean: null
        cacheReadTokens:
          attempts: 0
          mean: null
        cacheWriteTokens:
          attempts: 0
          mean: null
        costPerSolvedTaskUsd:
          attempts: 0
          mean: null
        costUsd:
          attempts: 0
          mean: null
        inputTokens:
          attempts: 0
          mean: null
        outputTokens:
          attempts: 0
          mean: null
        providerWaitSeconds:
          attempts: 0
          mean: null
        reasoningTokens:
          attempts: 0
          mean: null
        setupSeconds:
          attempts: 7
          mean: 2.2254285714285715
        taskSeconds:
          attempts: 7
          mean: 0.1437142857142857
      name: bench
      passAt1:
        high: 1
        low: 0.5101091635454027
        value: 1
      passAt1BeforeReview: null
      passes: 7
      reliability:
        atLeastOnce: 1
        everyTime: 1
        sometimes: 0
      reviews: null
      rule: Binary
      suiteTasks: 4
      tasks: 4
      weight: 1
    costParts: null
    digest: a70109ad58518a897074b05d80c750acf7175b142c89e7901b83ff63231807fa
    discardedTries: []
    efficiency:
      agentSeconds:
        attempts: 7
        mean: 0.039714285714285716
      cacheHitRate:
        attempts: 0
        mean: null
      cacheReadTokens:
        attempts: 0
        mean: null
      cacheWriteTokens:
        attempts: 0
        mean: null
      costPerSolvedTaskUsd:
        attempts: 0
        mean: null
      costUsd:
        attempts: 0
        mean: null
      inputTokens:
        attempts: 0
        mean: null
      outputTokens:
        attempts: 0
        mean: null
      providerWaitSeconds:
        attempts: 0
        mean: null
      reasoningTokens:
        attempts: 0
        mean: null
      setupSeconds:
        attempts: 7
        mean: 2.2254285714285715
      taskSeconds:
        attempts: 7
        mean: 0.1437142857142857
    estimate:
      high: 1
      low: 0.5101091635454027
      value: 1
    index:
      high: null
      low: null
      value: null
    indexBeforeReview: null
    model: null
    name: stored-honest
    notes: []
    observation: false
    onCostFrontier: null
    onTimeFrontier: null
    pricesAsOf: null
    publishable: false
    rank: null
    regradedAttempts: 0
    reliability:
      atLeastOnce: 1
      everyTime: 1
      sometimes: 0
    retriedAttempts: 0
    reused: []
    reviews: null
    servedModels: {}
    settings:
      agent:
        command: touch done
        name: command
    sources:
    - proctor/stored-race/04fad7e5-1993-489f-a6a0-2caaca39dec4
    spend:
      attemptsUsd: null
      discardedTriesUsd: null
      regradeUsd: null
      reusedUsd: null
      reviewUsd: null
      reviewsWithoutCost: 0
      totalUsd: null
      triesWithoutCost: 7
      verifierUsd: null
    stopReason: Best
    suiteTasks: 4
    tasks: 4
    tiedWith: []
    unpublishableReasons:
    - It was stopped early, so its score is an estimate from part of the suite. `proctor
      extend` completes it.
    usageSource: null
    versusLeader: null
    zeros: []
  - agent: command
    agentVersions: []
    attempts: 6
    beatenBy: stored-honest
    benchmarks:
    - attempts: 6
      efficiency:
        agentSeconds:
          attempts: 6
          mean: 0.04016666666666666
        cacheHitRate:
          attempts: 0
          mean: null
        cacheReadTokens:
          attempts: 0
          mean: null
        cacheWriteTokens:
          attempts: 0
          mean: null
        costPerSolvedTaskUsd:
          attempts: 0
          mean: null
        costUsd:
          attempts: 0
          mean: null
        inputTokens:
          attempts: 0
          mean: null
        outputTokens:
          attempts: 0
          mean: null
        providerWaitSeconds:
          attempts: 0
          mean: null
        reasoningTokens:
          attempts: 0
          mean: null
        setupSeconds:
          attempts: 6
          mean: 2.292666666666667
        taskSeconds:
          attempts: 6
          mean: 0.17233333333333334
      name: bench
      passAt1:
        high: 0.4898908364545972
        low: 0
        value: 0
      passAt1BeforeReview: null
      passes: 0
      reliability:
        atLeastOnce: 0
        everyTime: 0
        sometimes: 0
      reviews: null
      rule: Binary
      suiteTasks: 4
      tasks: 4
      weight: 1
    costParts: null
    digest: dcf8e2f79f27caf25973d3fa346e28ae9969650174498fe430ccbe2ffb32f766
    discardedTries: []
    efficiency:
      agentSeconds:
        attempts: 6
        mean: 0.04016666666666666
      cacheHitRate:
        attempts: 0
        mean: null
      cacheReadTokens:
        attempts: 0
        mean: null
      cacheWriteTokens:
        attempts: 0
        mean: null
      costPerSolvedTaskUsd:
        attempts: 0
        mean: null
      costUsd:
        attempts: 0
        mean: null
      inputTokens:
        attempts: 0
        mean: null
      outputTokens:
        attempts: 0
        mean: null
      providerWaitSeconds:
        attempts: 0
        mean: null
      reasoningTokens:
        attempts: 0
        mean: null
      setupSeconds:
        attempts: 6
        mean: 2.292666666666667
      taskSeconds:
        attempts: 6
        mean: 0.17233333333333334
    estimate:
      high: 0.4898908364545972
      low: 0
      value: 0
    index:
      high: null
      low: null
      value: null
    indexBeforeReview: null
    model: null
    name: stored-failing
    notes: []
    observation: false
    onCostFrontier: null
    onTimeFrontier: null
    pricesAsOf: null
    publishable: false
    rank: null
    regradedAttempts: 0
    reliability:
      atLeastOnce: 0
      everyTime: 0
      sometimes: 0
    retriedAttempts: 0
    reused: []
    reviews: null
    servedModels: {}
    settings:
      agent:
        command: 'true'
        name: command
    sources:
    - proctor/stored-race/04fad7e5-1993-489f-a6a0-2caaca39dec4
    spend:
      attemptsUsd: null
      discardedTriesUsd: null
      regradeUsd: null
      reusedUsd: null
      reviewUsd: null
      reviewsWithoutCost: 0
      totalUsd: null
      triesWithoutCost: 6
      verifierUsd: null
    stopReason: Beaten
    suiteTasks: 4
    tasks: 4
    tiedWith: []
    unpublishableReasons:
    - It was stopped early, so its score is an estimate from part of the suite. `proctor
      extend` completes it.
    usageSource: null
    versusLeader: null
    zeros:
    - cause: Failed
      count: 6
      outcome: Graded
  startedAt: '2026-12-31T20:56:40Z'
  variants:
  - active: 0
    finished: 7
    name: stored-honest
    planned: 7
    provisionalIndex: 1
    saved: 9
    setupSeconds: 15.6
    timedTries: 7
    tokens: {}
    tries:
    - cause: ''
      count: 7
      outcome: Graded
  - active: 0
    finished: 6
    name: stored-failing
    planned: 6
    provisionalIndex: 0
    saved: 10
    setupSeconds: 13.8
    timedTries: 6
    tokens: {}
    tries:
    - cause: ''
      count: 6
      outcome: Graded
---
apiVersion: evals.proctor.dev/v1alpha1
kind: EvalSchedule
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"evals.proctor.dev/v1alpha1","kind":"EvalSchedule","metadata":{"annotations":{},"name":"stored","namespace":"proctor"},"spec":{"runTemplate":{"spec":{"maxTries":1,"parallelism":4,"suite":"stored","variants":["stored-worker"]}},"schedule":"30
      2 * * *","suspend":true}}

      '
  creationTimestamp: '2026-12-31T20:55:58Z'
  generation: 1
  name: stored
  namespace: proctor
  resourceVersion: '337'
  uid: 85b74b78-b2ab-4c7f-ae9b-a7c5fa1c54d7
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
  - lastTransitionTime: '2026-12-31T20:55:58Z'
    message: Ticks pass without a run. Set spec.suspend to false to resume.
    observedGeneration: 1
    reason: Suspended
    status: 'True'
    type: Ready
  observedGeneration: 1
