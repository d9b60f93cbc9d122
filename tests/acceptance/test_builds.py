"""Tasks with only a Dockerfile, from their folders to a scored run. The suites are prepared side by side."""

import json
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from proctor_cli.local import programs
from tests.e2e.support.lab import Lab, manifest
from tests.e2e.support.listeners import web_server
from tests.e2e.support.tasks import build_image
from tests.support.sources import commit, write, write_task

PROCTOR = Path(sys.executable).with_name("proctor")
BUSYBOX = """\
FROM scratch
COPY busybox /bin/
RUN ["/bin/busybox", "sh", "-c", "/bin/busybox --install -s /bin && /bin/busybox mkdir -m 1777 /tmp"]
"""
AGENTS = """\
ARG BASE={base}
FROM ${{BASE}} AS first
RUN <<END
echo from the first stage >/made
END

FROM {base}
COPY --link --from=first /made /app/
COPY --from={base} /bin/busybox /app/copied
COPY . /app/context/
RUN chown -R 1000:1000 /app && chmod 700 /app
USER 1000
ENV FROM_IMAGE=yes
WORKDIR /app
RUN {{ id -u; env; ls -d /var/run/secrets /var/run/proctor /tests /solution; }} >seen 2>/dev/null; true
"""
VERIFIERS = "FROM {base}\nCOPY test.sh /tests/\nRUN echo {nonce} >/expected\n"
GRADE = "#!/bin/sh\ncmp /expected /app/answer && reward=1\necho ${reward:-0} >/logs/verifier/reward.txt\n"
SOLVE = """\
#!/bin/sh
cat context/nonce >answer
echo "$(id -u) $FROM_IMAGE $(stat -c %u:%a .) $(cat made) $(cmp copied /bin/busybox && echo same)" $(ls context)
cat seen
"""
ASK = """\
RUN bash -c 'exec 3<>/dev/tcp/{place} && printf "GET / HTTP/1.0\\r\\n\\r\\n" >&3 && cat <&3' || echo {nonce}
"""


@pytest.fixture(scope="module")
def lab(cluster):
    lab = Lab(cluster)
    yield lab
    lab.clean_up()


@pytest.fixture(scope="module")
def base(cluster, tmp_path_factory):
    """Under a name that only the chart's imageRewrites can make sense of."""
    folder = write(tmp_path_factory.mktemp("busybox"), {"Dockerfile": BUSYBOX})
    shutil.copy(next(place for place in programs.BUSYBOX_PLACES if place.exists()), folder)
    return cluster.build_image(folder, "busybox")


def write_dockerfile_task(folder, base):
    nonce = uuid.uuid4().hex  # so that the registry cannot have the images yet
    files = {
        "environment/Dockerfile": AGENTS.format(base=base),
        "environment/.dockerignore": "ignored\nDockerfile\n",
        "environment/ignored": "",
        "environment/nonce": f"{nonce}\n",
        "tests/Dockerfile": VERIFIERS.format(base=base, nonce=nonce),
        "tests/test.sh": GRADE,
        "solution/solve.sh": SOLVE,
    }
    write_task(folder, 'artifacts = ["/app/answer"]\n[verifier]\nenvironment_mode = "separate"\n', files)


def init_task(folder, base, scratch):
    repository = scratch / "repository"
    commit(write(repository, {"answer": "41", "nonce": uuid.uuid4().hex, "tests/check.sh": "true"}))
    solution = commit(write(repository, {"answer": "42", "tests/check.sh": "grep -x 42 answer && test -e installed"}))
    write(scratch, {"prompt.md": "Mend the answer."})
    options = {"repo": repository, "prompt": scratch / "prompt.md", "solution": solution, "image": base}
    options |= {"setup": "test -d .git && touch installed", "test": "sh tests/check.sh"}
    subprocess.run([PROCTOR, "tasks", "init", folder, *(f"--{k}={v}" for k, v in options.items())], check=True)


@pytest.fixture(scope="module")
def started(lab, base, tmp_path_factory):
    """The run of two sound tasks, and the name of a suite whose build fails."""
    scratch, name = tmp_path_factory.mktemp("builds"), f"built-{uuid.uuid4().hex[:6]}"
    write_dockerfile_task(scratch / "sound/dockerfile", base)
    init_task(scratch / "sound/from-repository", base, scratch)
    broken = f"FROM {base}\nRUN seq 3000 && echo {name} | tr a-z A-Z && exit 7\n"
    write_task(scratch / "broken/bad", "[agent]", {"environment/Dockerfile": broken})
    variants = {f"{name}-{agent}": {"agent": {"name": agent}} for agent in ("oracle", "nop")}
    run = lab.start(name, scratch / "sound", variants, parallelism=4, fit={"requestMultiplier": 0.05})
    benchmarks = [{"name": "bench", "source": lab.push(scratch / "broken")}]
    lab.apply(manifest("BenchmarkSuite", f"{name}-broken", {"benchmarks": benchmarks}))
    return run, f"{name}-broken"


@pytest.fixture(scope="module")
def run(started):
    return started[0].finish()


def build_pods(lab, label):
    return json.loads(lab.kubectl("get", "pods", "-l", f"evals.proctor.dev/role=build,{label}", "-o", "json"))["items"]


def test_a_failed_build_shows_the_end_of_its_log(lab, started):
    run, suite = started
    message = lab.wait_for_reason("benchmarksuite", suite, "BuildFailed")
    assert 'task "bad": environment/Dockerfile' in message
    assert f"\n2999\n3000\n{run.name.upper()}\n" in message
    assert "exit status 7" in message
    assert "\n1000\n" not in message
    (pod,) = build_pods(lab, f"evals.proctor.dev/benchmarksuite={suite}")
    assert "\n1000\n" in lab.kubectl("logs", pod["metadata"]["name"])
    lab.kubectl("delete", "benchmarksuite", suite, "--wait=false")  # or it would be prepared again and again


@pytest.mark.parametrize("task", ["dockerfile", "from-repository"])
def test_a_built_task_scores_1_for_its_solution_and_0_for_nothing(run, task):
    assert [run.record(f"{run.name}-{agent}", task)["reward"] for agent in ("oracle", "nop")] == [1, 0]


def test_the_image_is_what_its_dockerfile_says_and_the_build_saw_no_secret(cluster, run):
    sandbox, user, *seen = run.evidence(f"{run.name}-oracle", "dockerfile", "agent/oracle.txt").splitlines()
    assert (sandbox, user) == ("1000 yes 1000:700 from the first stage same nonce", "1000")
    assert "FROM_IMAGE=yes" in seen
    assert [line for line in seen if line.startswith(("/", "AWS_", "PROCTOR_"))] == []


def test_each_image_is_built_once_by_a_container_without_credentials(lab, run):
    # The run prepared the suite afresh, and found them in the registry.
    assert build_pods(lab, f"evals.proctor.dev/evalrun={run.name}") == []
    pods = build_pods(lab, f"evals.proctor.dev/benchmarksuite={run.name}")
    assert [pod["status"]["phase"] for pod in pods] == ["Succeeded"] * 3
    for spec in (pod["spec"] for pod in pods):
        (builder,) = (container for container in spec["initContainers"] if container["name"] == "build")
        empty = {volume["name"] for volume in spec["volumes"] if "emptyDir" in volume}
        assert {mount["name"] for mount in builder["volumeMounts"]} <= empty
        assert "SYS_ADMIN" not in builder["securityContext"]["capabilities"]["add"]


def test_a_dockerfile_reaches_a_public_address_and_no_private_one(cluster, lab, tmp_path):
    base = build_image(cluster, tmp_path / "image", "plain")
    with (
        cluster.extra_address() as address,
        web_server(cluster, address, tmp_path) as public,
        web_server(cluster, cluster.address, tmp_path) as private,
    ):
        places = (f"{cluster.address}/{private.port}", f"{address}/{public.port}")
        steps = f"FROM {base}\n" + "".join(ASK.format(place=place, nonce=uuid.uuid4()) for place in places)
        write_task(tmp_path / "tasks/reaching", "[agent]", {"environment/Dockerfile": steps})
        benchmarks = [{"name": "bench", "source": lab.push(tmp_path / "tasks")}]
        lab.apply(manifest("BenchmarkSuite", "reaching", {"benchmarks": benchmarks}))
        lab.wait_for_reason("benchmarksuite", "reaching", "Prepared")
    assert (public.paths, private.paths) == (["/"], [])
