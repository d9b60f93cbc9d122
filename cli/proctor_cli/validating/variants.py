"""The kit Job's checks of an agent, each made in a process that is like the Job's."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile

from proctor_api.errors import ProctorError
from proctor_api.plans.variants import PlannedVariant, needs_job
from proctor_api.resources.variant import AgentVariantSpec
from proctor_runner.kits.recipes import RECIPES


def problems_of(specs: list[AgentVariantSpec]) -> list[list[str]]:
    """Those of each variant."""
    # Checking an agent with a kit, or a command, replaces LiteLLM for good, and other agents need the real one.
    groups: dict[bool, list[int]] = {}
    for index, spec in enumerate(specs):
        if needs_job(spec):
            groups.setdefault(spec.agent.name in (*RECIPES, "command"), []).append(index)
    found: dict[int, list[str]] = {}
    for indexes in groups.values():
        found.update(zip(indexes, _in_new_process([specs[index] for index in indexes]), strict=True))
    return [found.get(index, []) for index in range(len(specs))]


def _in_new_process(specs: list[AgentVariantSpec]) -> list[list[str]]:
    with tempfile.TemporaryDirectory(prefix="proctor-") as scratch:
        # Adapters read keys and back ends from the environment, and the Job has none of this user's.
        env = {name: value for name, value in os.environ.items() if name.startswith(("PATH", "PYTHON", "LD_"))}
        env |= {"HOME": scratch, "TMPDIR": scratch, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        given = json.dumps([spec.model_dump(mode="json", by_alias=True, exclude_unset=True) for spec in specs])
        command = [sys.executable, "-P", "-m", __name__]
        done = subprocess.run(command, input=given, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
        raise ProctorError(f"The agents could not be checked: {cause}. Check Proctor's installation.")
    problems: list[list[str]] = json.loads(done.stdout)
    return problems


def _check(spec: AgentVariantSpec) -> list[str]:
    from proctor_runner.jobs.variant import agent_problems

    # What such a setting means depends on the file's text, which is in the cluster.
    paths = [file.path for file in spec.files]
    settings = {name: value for name, value in spec.agent.settings.items() if value not in paths}
    spec = spec.model_copy(update={"agent": spec.agent.model_copy(update={"settings": settings})})
    try:
        return agent_problems(PlannedVariant.of("variant", spec, version=spec.agent.version))
    except Exception as error:  # an adapter may raise anything, and the other variants are still to be checked
        return [f"spec.agent: {spec.agent.name} cannot be set up: {str(error).rstrip('.')}. Check its settings."]


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        answer = [_check(AgentVariantSpec.model_validate(data)) for data in json.load(sys.stdin)]
    json.dump(answer, sys.stdout)
