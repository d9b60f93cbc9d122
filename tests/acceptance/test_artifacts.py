"""What a separate verifier gets of the agent's work, in a try and again in a regrade."""

import pytest

from tests.e2e.support.lab import OBEDIENT, Lab
from tests.e2e.support.tasks import BASE_DOCKERFILE, build_image, write_task

IMAGE = BASE_DOCKERFILE + "RUN mkdir /srv/real && ln -s real /srv/current && touch /srv/legacy\n"
SEPARATE = 'environment_mode = "separate"'
DESCRIBE = (
    r"{ find /srv/out /srv/key /srv/twin /srv/alias \( -type l -printf '%p %l %U:%G\n' \) -o "
    r"-printf '%p %M %U:%G %n %Ts\n'; find /srv/out -type f -exec md5sum {} +; } | LC_ALL=C sort"
)
EVERYTHING = rf"""
mkdir -p /srv/out/{{private,empty,shared,many}}; cd /srv; echo k >key; chmod 600 key; touch -d 2020-01-01 key
echo r >out/private/frozen; chmod 444 out/private/frozen; chmod 700 out/private; chmod 3775 out/shared
echo a >out/a; ln out/a out/b; ln out/a twin; mkfifo out/pipe; echo odd >out/$'-new\nline \xff*'
ln -s a out/near; ln -s /etc/hostname out/far; ln -s ../nowhere out/dangling; ln -s loop out/loop; ln -s out/a alias
ln -s $(printf 'n%.0s' {{1..200}}) out/long; echo x >out/tool; chown 1234:5678 out/tool; chmod 4750 out/tool
for n in $(seq 400); do ln out/a out/many/$(printf 'x%.0s' {{1..150}})$n; done
chown -h nobody:nogroup out/near out/private key; chmod 750 out; touch -d 2021-01-01 out out/private
{DESCRIBE} >/logs/artifacts/expected
"""


def check(condition):
    return f"if {condition}; then echo 1; else echo 0; fi >/logs/verifier/reward.txt"


TASKS = {
    "everything": {
        "top": 'artifacts = ["/srv/out/private/frozen", "/srv/key", "/srv/out", "/srv/twin", "/srv/alias"]',
        "instruction": EVERYTHING,
        "test": check(f"diff /logs/artifacts/expected <({DESCRIBE}) >&2"),
    },
    "exclude": {
        "top": 'artifacts = [{source = "/srv/out", destination = "kept", exclude = ["*.log", "vendor", "./dist"]}]',
        "instruction": "mkdir -p /srv/out/{vendor,dist,lib/dist}; cd /srv/out; touch a a.log dist/b lib/dist/c; "
        "truncate -s 3G vendor/huge",
        "test": check("""[ "$(cd /srv/out; find . -type f | sort | xargs)" = "./a ./lib/dist/c" ]"""),
    },
    "owner": {
        "top": 'artifacts = ["/tmp/work"]',
        "instruction": "umask 077; mkdir /tmp/work; echo 7 >/tmp/work/result",
        "test": check("grep -qx 7 /tmp/work/result && touch /tmp/work/scratch"),
        "agent": 'user = "nobody"',
        "verifier": f'{SEPARATE}\nuser = "nobody"',
    },
    "link-of-the-image": {
        "top": 'artifacts = ["/srv/current", "/srv/legacy"]',
        "instruction": "touch /srv/current/done; rm /srv/legacy",
        "test": check("[ -L /srv/current -a -f /srv/current/done -a ! -e /srv/legacy ]"),
    },
    "link-left-behind": {
        "top": 'artifacts = ["/srv/answer"]',
        "instruction": "echo 7 >/tmp/answer; ln -s /tmp/answer /srv/answer",
        "test": check("grep -qx 7 /srv/answer"),
    },
    "private-answer": {
        "instruction": "umask 077; echo 7 >/logs/agent/answer.txt",
        "test": check("""[ "$(stat -c '%U %a' /logs/agent/answer.txt)" = "nobody 600" ]"""),
        "agent": 'user = "nobody"',
        "verifier": 'user = "nobody"',
    },
}
CARRIED = ["everything", "exclude", "owner", "link-of-the-image"]


@pytest.fixture(scope="module")
def run(cluster, tmp_path_factory):
    folder, lab = tmp_path_factory.mktemp("artifacts"), Lab(cluster)
    image = build_image(cluster, folder / "image", "artifacts", IMAGE)
    for name, parts in TASKS.items():
        write_task(folder / "tasks" / name, image, **{"verifier": SEPARATE} | parts)
    again = [{"name": "again", "action": "Regrade", "all": True}]
    yield lab.start("artifacts", folder / "tasks", {"obedient": OBEDIENT}, repairs=again).finish()
    lab.clean_up()


@pytest.mark.parametrize("grading", ["", "regrade/1/"])
@pytest.mark.parametrize("task", CARRIED)
def test_the_work_arrives_as_the_agent_left_it(run, task, grading):
    folder = f"attempts/obedient/bench/{task}/1/1/{grading}"
    record = run.json(f"{folder}record.json")
    assert record["outcome"] == "Graded", record["message"]
    assert record["reward"] == 1, run.text(f"{folder}trial/verifier/test-stdout.txt")


def test_a_failure_for_want_of_a_links_file_has_a_name(run):
    record = run.record("obedient", "link-left-behind")
    assert (record["outcome"], record["cause"]) == ("AgentError", "ArtifactNotCarried")
    assert "/srv/answer is a link to /tmp/answer" in record["message"]


def test_a_shared_verifier_finds_the_agents_logs_untouched(run):
    assert run.record("obedient", "private-answer")["reward"] == 1
