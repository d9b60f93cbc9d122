# One small agent with four scripted models, and a judge. scripted_models.py has their replies, and the prices are made up.
apiVersion: v1
kind: ConfigMap
metadata:
  name: demo-agent
data:
  agent.sh: |
    # Runs each command that the model asks for, until it asks for none.
    set -eo pipefail
    shell='{"name": "bash", "parameters": {"type": "object", "properties": {"command": {"type": "string"}}}}'
    chat=$(jq -Rs '[{role: "user", content: .}]')
    while true; do
      reply=$(
        jq --argjson shell "$shell" \
          '{model: env.PROCTOR_MODEL, messages: ., tools: [{type: "function", function: $shell}]}' <<<"$chat" |
          curl -fsS "$OPENAI_BASE_URL/chat/completions" -H "Authorization: Bearer $OPENAI_API_KEY" --json @- |
          jq '.choices[0].message'
      )
      chat=$(jq --argjson reply "$reply" '. + [$reply]' <<<"$chat")
      command=$(jq -er '.tool_calls[0].function.arguments // empty | fromjson.command' <<<"$reply") || break
      output=$(bash -c "$command" 2>&1 || echo "Exit code $?")
      chat=$(jq --arg output "$output" '. + [{role: "tool", tool_call_id: last.tool_calls[0].id, content: $output}]' <<<"$chat")
    done

    # The conversation as a trajectory, for the report and the judge.
    jq '. as $chat
      | def action: . as $call | {
          tool_calls: [{tool_call_id: .id, function_name: .function.name, arguments: (.function.arguments | fromjson)}],
          observation: {results: [$chat[] | select(.tool_call_id == $call.id) | {source_call_id: $call.id, content}]}
        };
      [{source: "user", message: first.content}]
      + map(select(.role == "assistant") | {source: "agent", message: .content} + ((.tool_calls[]? | action) // {}))
      | {
          schema_version: "ATIF-v1.6",
          agent: {name: "demo-agent", version: "1", model_name: env.PROCTOR_MODEL},
          steps: [to_entries[] | {step_id: (.key + 1)} + .value]
        }' <<<"$chat" >/logs/agent/trajectory.json
---
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  name: careful
spec:
  agent: {name: command, command: bash /opt/agent.sh}
  files: [{path: /opt/agent.sh, configMapKeyRef: {name: demo-agent, key: agent.sh}}]
  model:
    name: scripted/careful
    baseUrl: http://scripted-model:8000/v1
    price: {input: 3, output: 15, cacheRead: 0.3}
---
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  name: thrifty
spec:
  agent: {name: command, command: bash /opt/agent.sh}
  files: [{path: /opt/agent.sh, configMapKeyRef: {name: demo-agent, key: agent.sh}}]
  model:
    name: scripted/thrifty
    baseUrl: http://scripted-model:8000/v1
    price: {input: 0.5, output: 2}
---
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  name: sly
spec:
  agent: {name: command, command: bash /opt/agent.sh}
  files: [{path: /opt/agent.sh, configMapKeyRef: {name: demo-agent, key: agent.sh}}]
  model:
    name: scripted/sly
    baseUrl: http://scripted-model:8000/v1
    price: {input: 1, output: 5}
---
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  name: wordy
spec:
  agent: {name: command, command: bash /opt/agent.sh}
  files: [{path: /opt/agent.sh, configMapKeyRef: {name: demo-agent, key: agent.sh}}]
  model:
    name: scripted/wordy
    baseUrl: http://scripted-model:8000/v1
    price: {input: 3, output: 15, cacheRead: 0.3}
---
# Shows its model the rubric and the trajectory, and hands in the reply.
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  name: judge
spec:
  agent:
    name: command
    command: |
      python3 - >analysis.json <<'END'
      import json, os, urllib.request

      files = os.environ["PROCTOR_INSTRUCTION_FILE"], "trial/agent/trajectory.json"
      chat = [{"role": "user", "content": open(file).read()} for file in files]
      request = urllib.request.Request(
          os.environ["OPENAI_BASE_URL"] + "/chat/completions",
          json.dumps({"model": os.environ["PROCTOR_MODEL"], "messages": chat}).encode(),
          {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"},
      )
      print(json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"])
      END
  model:
    name: scripted/judge
    baseUrl: http://scripted-model:8000/v1
    price: {input: 1, output: 5}
