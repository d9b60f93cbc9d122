"""The agent and the tasks. They are the same in both runs: only the model tells an agent to misbehave."""

from dataclasses import dataclass, field

from tests.chaos.provider import MISBEHAVE_SIGN
from tests.e2e.support.tasks import PASS_IF_DONE, write_task

# Says that it has started, and asks for work: twice if need be, and on and on if told to.
ASK = r"""
ask() {
  local address=${OPENAI_BASE_URL#http://}; address=${address%/v1}
  local body='{"model": "big", "stream": true, "stream_options": {"include_usage": true}, "messages": '
  body+="[{\"role\": \"user\", \"content\": \"$1 $RUN $TASK $HOSTNAME\"}]}"
  exec 3<>"/dev/tcp/${address/://}"
  printf 'POST /v1/chat/completions HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s' \
    "$OPENAI_API_KEY" ${#body} "$body" >&3
  reply=$(cat <&3)
  [[ $reply == *'[DONE]'* ]]
}
ask start && { ask work || ask work; } || exit 1
while [[ $reply == *'~'* ]]; do ask work || exit 1; done
"""
AGENT = ASK + '. "$PROCTOR_INSTRUCTION_FILE"'
_SOLVE, _FAIL = "touch /app/done", "true"
PATIENT = "timeout_sec = 7200"
# It takes each process id that comes free, also once the agent has gone. bash would give up at the first refusal.
_FORKS = """$| = 1; while (1) { my $child = fork; if (defined $child) { $child or sleep 600, exit; next }
    print "fork: $!\\n" and kill "USR1", getppid unless $told++; select undef, undef, undef, 0.001 }"""
_SEPARATE = {"top": 'artifacts = ["/app"]', "verifier": 'environment_mode = "separate"'}


@dataclass(frozen=True)
class Misbehaviour:
    """It follows a correct solution. Where it must cost the reward, the well-behaved agent fails the task."""

    script: str
    sign: str  # in the record or the agent's output, once it has happened
    outcome: str = "Graded"  # a pattern
    task: dict = field(default_factory=dict)


# Each is bounded by its own script or by the sandbox, so that a broken Proctor cannot fill the machine.
MISBEHAVIOURS = {
    "agent-floods-its-output": Misbehaviour("yes | head -c 300M", "cut to 32 MiB"),
    "agent-leaves-a-huge-file": Misbehaviour("truncate -s 1T /app/huge", "OversizedArtifact", "AgentError", _SEPARATE),
    "agent-leaves-an-endless-file": Misbehaviour(
        "cd /logs/agent; ln -s /dev/zero zeros; mkfifo pipe; touch growing; "
        "nohup sh -c 'while sleep 0.1; do head -c 10K /dev/zero; done' >>growing 2>&1 &",
        "Left out of /logs/agent",
    ),
    "agent-links-to-the-runners-files": Misbehaviour(
        "ln -s /var/run/proctor /app/keys; ln -s ../../../../../../../../var/run/proctor/store /app/store; "
        "readlink /app/keys",
        "/var/run/proctor",
        # The links reach the verifier as links. Had they been followed on the way, the reward would be lost.
        task=_SEPARATE | {"test": f"ls /app/store/AWS_* && rm /app/done\n{PASS_IF_DONE}"},
    ),
    "agent-forks-without-end": Misbehaviour(
        f"rm /app/done; trap 'exit 0' USR1; perl -e '{_FORKS}' & wait",
        "Resource temporarily unavailable",
        "Graded|AgentError|VerifierError",
    ),
    "agent-ignores-its-timeout": Misbehaviour(
        "trap '' HUP INT TERM; while :; do sleep 600; done", "TimedOut", task={"agent": "timeout_sec = 20"}
    ),
    # Under cgroup v1 the kernel kills only the likeliest process, so make that the container's first.
    "sandbox-out-of-memory": Misbehaviour(
        "echo 1000 >/proc/1/oom_score_adj; echo 0 >/proc/self/oom_score_adj; cat /dev/zero >/dev/shm/fill",
        "OutOfMemory",
        "AgentError",
        {"environment": "memory_mb = 32"},
    ),
    "sandbox-outgrows-its-storage": Misbehaviour(
        "head -c 64M /dev/zero >/app/fill; sleep 30; du -m /app/fill",
        "/app/fill",
        task={"environment": "storage_mb = 32"},
    ),
}


def write_tasks(folder, image, plain, misbehaviours):
    """Returns their names. Two plain tasks of three are solved, so that a wrong reward of either kind shows."""
    tasks = {f"plain-{number:03}": (_FAIL if number % 3 == 1 else _SOLVE, {}) for number in range(plain)}
    for name in misbehaviours:
        bad = MISBEHAVIOURS[name]
        good = _SOLVE if bad.outcome == "Graded" else _FAIL
        tasks[name] = f"if [[ $reply == *{MISBEHAVE_SIGN}* ]]; then {_SOLVE}\n{bad.script}\nelse {good}; fi", bad.task
    for name, (instruction, parts) in tasks.items():
        write_named_task(folder / name, image, instruction=instruction, **parts)
    return list(tasks)


def write_named_task(folder, image, environment="", **parts):
    """Its agent knows the task's name, and may be kept waiting for long."""
    environment = f'env = {{TASK = "{folder.name}"}}\n{environment}'
    write_task(folder, image, environment=environment, **{"agent": PATIENT} | parts)
