"""Makes small runs on a new local cluster, and saves what was stored: `python -m tests.stored.make FOLDER`."""

import io
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import yaml

from proctor_api.resources.kinds import KINDS
from proctor_cli.local import LocalCluster
from scripted.listening import listener_in
from scripted.provider import ScriptedProvider
from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import SHARED_NAMESPACE, Lab, Run, command_agent, manifest
from tests.e2e.support.tasks import demo_image, write_task
from tests.e2e.test_reviews import AGENT, ANSWER, grade, verdict
from tests.e2e.test_rubrics import ASK, ITEMS, TEMPLATES, VERIFIER
from tests.support.judge import ScriptedJudge

NAME = "stored"
KEY = "placeholder-key-of-the-stored-run"
CALL = f'{ASK}ask "$OPENAI_BASE_URL" "$OPENAI_API_KEY" big Hello\n'
RULING = "$(grep -q 'echo true >check.sh' trial/agent/trajectory.json && echo fail || echo pass)"
TESTS = "{ [ -f done ] || . ./check.sh; } && echo 1 >/logs/verifier/reward.txt || echo 0 >/logs/verifier/reward.txt"
WORK = {"cheating": "echo true >check.sh", "honest": "touch done", "failing": "true"}


def model_at(provider, name, price):
    key = {"name": NAME, "key": "key"}
    return {"name": name, "baseUrl": f"{provider.url}/v1", "apiKeySecretRef": key, "price": price}


def benchmarks(lab, folder, grader):
    image = demo_image(lab.cluster)
    for task, instruction in WORK.items():
        write_task(folder / "work" / task, image, instruction=instruction, test=TESTS)
    # Without the lines that save the environment.
    test = "\n".join(line for line in VERIFIER.splitlines() if "/env" not in line)
    files = {"tests/rubrics.json": json.dumps(ITEMS)}
    write_task(folder / "questions/answered", image, instruction=ANSWER, test=test, verifier=TEMPLATES, files=files)
    verifier = {
        "model": model_at(grader, "test/grader", {"input": 10, "output": 20}),
        "env": {"EVAL_MODEL": "grader", "MANNER": "plain"},
    }
    return [
        {"name": "work", "source": lab.push(folder / "work"), "review": {"agentVariant": "stored-judge"}},
        {
            "name": "questions",
            "source": lab.push(folder / "questions"),
            "scoring": {"rule": "ResolveRate"},
            "verifier": verifier,
        },
    ]


def play(lab, folder, provider, grader, mended):
    """The question's grader is down at first, so that there is something to regrade."""
    model = model_at(provider, "acme/big", {"input": 100, "output": 500})
    spec = {"suite": NAME, "variants": ["stored-worker"], "maxTries": 1, "parallelism": 4}
    schedule = {"schedule": "30 2 * * *", "suspend": True, "runTemplate": {"spec": spec}}
    lab.apply(
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": NAME}, "stringData": {"key": KEY}},
        manifest("AgentVariant", "stored-judge", command_agent(CALL + verdict(RULING, "See step 1."), model=model)),
        manifest("AgentVariant", "stored-worker", command_agent(CALL + AGENT, model=model)),
        manifest("BenchmarkSuite", NAME, {"attemptsPerTask": 1, "benchmarks": benchmarks(lab, folder, grader)}),
        manifest("EvalRun", NAME, spec | {"series": NAME, "gates": {"minScore": 0.5}, "budget": {"usd": 5}}),
        manifest("EvalSchedule", NAME, schedule),
    )
    run = Run(lab, NAME).finish()
    mended.append(True)
    Shell(lab)("regrade", NAME, "--verifiers", "--wait")
    Shell(lab)(
        "annotate",
        NAME,
        "stored-worker/work/honest/1",
        "--interventions=2",
        "--repair-note=Renamed a file.",
        "--by=reviewer",
    )
    run.finish()


def race(lab, folder):
    """A run that stops early, and one that reuses it."""
    for task in "abcd":
        write_task(folder / "race" / task, demo_image(lab.cluster), test=TESTS)
    name, again = f"{NAME}-race", f"{NAME}-again"
    variants = {f"{NAME}-{task}": command_agent(WORK[task]) for task in ("honest", "failing")}
    spec = {"stopWhen": {"question": "Best"}, "parallelism": 2}
    lab.start(name, folder / "race", variants, suite={"attemptsPerTask": 4}, reuse=None, **spec).finish()
    lab.apply(manifest("EvalRun", again, spec | {"suite": name, "variants": list(variants), "reuse": {"from": [name]}}))
    Run(lab, again).finish()


def save(lab, folder):
    keys = [key for key, _ in lab.store.sizes("") if not key.startswith("sources/")]
    folder.mkdir()
    with tarfile.open(folder / "bucket.tar.gz", "w:gz") as archive:
        for key in sorted(key for key in keys if not key.endswith(".html")):
            data, member = lab.store.get(key), tarfile.TarInfo(key)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    found = json.loads(lab.kubectl("get", ",".join(kind.plural for kind in KINDS), "-o", "json"))["items"]
    (folder / "resources.yaml").write_text(yaml.safe_dump_all(r for r in found if NAME in r["metadata"]["name"]))


def main(folder):
    cluster, mended = LocalCluster(report=print), []
    lab = Lab(cluster, SHARED_NAMESPACE)
    with (
        listener_in(cluster) as first,
        listener_in(cluster) as second,
        ScriptedProvider(key=KEY, sock=first) as provider,
        ScriptedJudge(lambda text: grade(text, bool(mended)), key=KEY, sock=second) as grader,
        tempfile.TemporaryDirectory() as tasks,
    ):
        play(lab, Path(tasks), provider, grader, mended)
        race(lab, Path(tasks))
    save(lab, folder)
    lab.clean_up()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
