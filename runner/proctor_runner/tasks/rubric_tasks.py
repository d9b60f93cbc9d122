"""What would make every grading of a task fail, found before an agent is paid."""

from pathlib import Path

from proctor_api.resources.suite import Benchmark
from proctor_runner.grading import rubrics
from proctor_runner.grading.verifier_env import verifier_env
from proctor_runner.tasks import harbor_task

# In which SWE-Atlas's verifier finds the name to ask for.
_MODEL_VARIABLE = "EVAL_MODEL"


def problems(folder: Path, benchmark: Benchmark) -> list[str]:
    rule, given = benchmark.scoring.rule, benchmark.verifier
    if not (rule.needs_rubric or given) or not (config := harbor_task.read_config(folder, [])):
        return []
    found = []
    if rule.needs_rubric and config.steps:
        found.append(f"task.toml [[steps]]: {rule} cannot score a multi-step task. Choose another scoring.rule.")
    elif rule.needs_rubric and rubrics.count_items(folder) is None:
        found.append(
            f"{rule} needs {rubrics.ITEMS_FILE}, a JSON list of the rubric's items in at most "
            f"{rubrics.FILE_LIMIT_BYTES >> 20} MiB. Add it, or choose another scoring.rule."
        )
    asked = verifier_env(config.verifier.env, given, {}).get(_MODEL_VARIABLE)
    if given and given.model and asked not in (None, given.model.model_id):
        found.append(
            f"its verifier would ask for {asked!r}, which is not the benchmark's verifier.model. "
            f"Set {_MODEL_VARIABLE} to {given.model.model_id} in the benchmark's verifier.env."
        )
    return found
