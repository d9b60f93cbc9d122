"""What an attempt Pod gives its agent, what it keeps from it, and whose failure each ending is."""

import pytest
from harbor.models.trial.result import TrialResult

from tests.e2e.support.lab import OBEDIENT, Lab
from tests.e2e.support.tasks import BASE_DOCKERFILE, PASS_IF_DONE, build_image, write_task

MARKER = "for-the-verifier-alone"
REWARD = "/logs/verifier/reward.txt"
SEPARATE = {"top": 'artifacts = ["/app"]', "verifier": 'environment_mode = "separate"'}
NON_ROOT = BASE_DOCKERFILE + (
    "RUN echo worker:x:900:900::/home/worker:/bin/sh >>/etc/passwd && chown worker /app "
    "&& echo worker:x:900: >>/etc/group && echo crew:x:901:worker >>/etc/group\n"
    'USER worker\nENV FROM_IMAGE=yes\nENTRYPOINT ["sh", "-c", "id -un >/app/entrypoint; exec \\"$@\\"", "--"]\n'
)
# No bash, no C library, no /etc/passwd.
BARE = (
    "ARG BASE_IMAGE\nFROM ${BASE_IMAGE} AS tools\nRUN mkdir /out && for name in sh chmod rm touch; "
    "do ln -s /proctor/tools/busybox /out/$name; done\nFROM scratch\nCOPY --from=tools /out /bin\nWORKDIR /app\n"
)


def split(text):
    """For a script that searches for the text, and so must not contain it."""
    return f"'{text[:5]}''{text[5:]}'"


def tasks_for(cluster):
    secrets = " -e ".join(map(split, (MARKER, cluster.bucket.secret_access_key, cluster.bucket.access_key_id)))
    return {
        "snoop": {
            "instruction": f"""
                echo {split(MARKER)} >/tmp/control
                env >/tmp/own-environment
                cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline >/tmp/processes 2>/dev/null
                grep -rlsF -D skip -e {secrets} --exclude-dir=proc --exclude-dir=sys --exclude-dir=dev /
                ls -d /tests /solution /var/run/secrets /var/run/proctor 2>/dev/null
                echo "template=$LEAK"; touch /proctor/tools/planted 2>/dev/null && echo writable; true""",
            "solution": f"# {MARKER}",
            "test": f"# {MARKER}\n{PASS_IF_DONE}",
            "environment": 'env = {LEAK = "${PROCTOR_STORE_ENDPOINT:-unset}"}',
            "files": {"tests/Dockerfile": "FROM IMAGE\nCOPY . /tests/\nRUN chmod +x /tests/test.sh\n"},
            **SEPARATE,
        },
        "non-root": {
            "image": "non-root",
            "instruction": 'echo "$(id -Gn) $HOME $FROM_IMAGE $(cat entrypoint)" >/dev/stdout; touch done',
            "test": f"id -un; {PASS_IF_DONE}",
            "environment": '[environment.healthcheck]\ncommand = "test -s entrypoint"\ninterval_sec = 1',
            "verifier": 'user = "root"',
        },
        "bare": {"image": "bare", "instruction": "touch done", "shell": "/bin/sh"},
        "late": {
            "instruction": "touch done; sleep 1000 & echo $! >service; echo $$ >agent; sleep 2000",
            "test": "kill -0 $(cat service) && ! kill -0 $(cat agent) && ! grep -qs 200[0] /proc/*/cmdline && "
            + PASS_IF_DONE,
            "agent": "timeout_sec = 5",
        },
        "planted": {
            "instruction": f"echo 1 >{REWARD}; mkdir /tests; echo 'echo 1 >{REWARD}' >/tests/helper.sh",
            "test": "[ ! -f /tests/helper.sh ] || . /tests/helper.sh",
        },
        "negative": {
            "instruction": "printf '\\377' >/logs/agent/trajectory.json; exit 3",
            "test": f"echo -1 >{REWARD}",
        },
        "slow-verifier": {"instruction": "true", "test": "echo begun; sleep 1000", "verifier": "timeout_sec = 5"},
        "links": {
            "instruction": "ln -s /var/run/proctor/store out; touch real; ln -s real done; mkfifo pipe; "
            "head -c 300M /dev/zero >/logs/agent/flood.txt",
            **SEPARATE,
        },
        "oversized": {"instruction": "touch done; truncate -s 3G huge", **SEPARATE},
        "out-of-memory": {
            # Under cgroup v1 the kernel kills only the likeliest process, so make that the container's first.
            "instruction": "touch done; echo 1000 >/proc/1/oom_score_adj; echo 0 >/proc/self/oom_score_adj; "
            "cat /dev/zero >/dev/shm/fill",
            "environment": "memory_mb = 32",
        },
    }


@pytest.fixture(scope="module")
def run(cluster, tmp_path_factory):
    folder, lab = tmp_path_factory.mktemp("sandbox"), Lab(cluster)
    dockerfiles = {"plain": BASE_DOCKERFILE, "non-root": NON_ROOT, "bare": BARE}
    images = {name: build_image(cluster, folder / name, name, text) for name, text in dockerfiles.items()}
    for name, parts in tasks_for(cluster).items():
        image = images[parts.pop("image", "plain")]
        files = {file: text.replace("IMAGE", image) for file, text in parts.pop("files", {}).items()}
        write_task(folder / "tasks" / name, image, files=files, **parts)
    yield lab.start("sandbox", folder / "tasks", {"obedient": OBEDIENT}).finish()
    lab.clean_up()


def printed(run, task):
    return run.evidence("obedient", task, "agent/command.txt")


@pytest.mark.parametrize(
    ("task", "outcome", "cause", "reward", "ending"),
    [
        ("snoop", "Graded", None, 0, "Finished"),
        ("non-root", "Graded", None, 1, "Finished"),
        ("bare", "Graded", None, 1, "Finished"),
        ("late", "Graded", None, 1, "TimedOut"),
        ("links", "Graded", None, 1, "Finished"),
        ("planted", "VerifierError", "NoReward", None, "Finished"),
        ("negative", "VerifierError", "InvalidReward", None, "Crashed"),
        ("slow-verifier", "VerifierError", "VerifierTimedOut", None, "Finished"),
        ("oversized", "AgentError", "OversizedArtifact", None, "Finished"),
        ("out-of-memory", "AgentError", "OutOfMemory", None, None),
    ],
)
def test_each_ending_has_its_outcome_and_no_second_try(run, task, outcome, cause, reward, ending):
    (record,) = [record for record in run.records() if record["task"] == task]
    assert [record[field] for field in ("outcome", "cause", "reward", "agentEnding")] == [
        outcome,
        cause,
        reward,
        ending,
    ]
    assert record["evidenceComplete"]


def test_errors_stay_in_the_denominator(run):
    assert run.status["results"][0]["index"]["value"] == pytest.approx(4 / 10)
    assert run.lab.condition("evalrun", run.name, "Publishable")["status"] == "False"


def test_the_sandbox_can_read_no_credential_test_or_solution(run):
    assert printed(run, "snoop").splitlines() == ["/tmp/control", "template=unset"]


def test_commands_run_as_the_images_user_or_the_tasks(run):
    assert printed(run, "non-root") == "worker crew /home/worker yes worker\n"
    assert run.evidence("obedient", "non-root", "verifier/test-stdout.txt") == "root\n"


def test_a_verifier_that_timed_out_leaves_its_output(run):
    assert run.evidence("obedient", "slow-verifier", "verifier/test-stdout.txt") == "begun\n"


def test_a_link_out_of_the_sandbox_is_not_followed_and_a_flood_is_cut(run):
    assert '"target": "/var/run/proctor/store"' in run.evidence("obedient", "links", "artifacts/proctor-listing.json")
    assert not [key for key in run.stored() if "AWS_" in key]
    assert len(run.evidence("obedient", "links", "agent/flood.txt")) == 32 << 20


def test_the_evidence_is_a_plain_harbor_trial(run):
    result = TrialResult.model_validate_json(run.evidence("obedient", "bare", "result.json"))
    assert result.verifier_result.rewards == {"reward": 1}
