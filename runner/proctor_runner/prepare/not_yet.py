"""What is read and checked in full, but refused because the attempt Pod cannot run it faithfully."""

from proctor_api.prepared import PreparedTask
from proctor_api.resources.suite import Benchmark, ScoringRule


def of_task(task: PreparedTask) -> list[str]:
    causes = []
    if task.main.compose:
        causes.append("environment/docker-compose.yaml: Proctor cannot run compose tasks yet")
    if task.main.needs.gpus:
        causes.append("task.toml [environment] gpus: Proctor cannot give a task a GPU yet")
    elif task.verifier and task.verifier.needs.gpus:
        causes.append("task.toml [verifier.environment] gpus: Proctor cannot give a task a GPU yet")
    if task.step_names:
        causes.append("task.toml [[steps]]: Proctor cannot run multi-step tasks yet")
    return [f"{cause}. Exclude the task." for cause in causes]


def of_benchmark(benchmark: Benchmark) -> list[str]:
    """Each starts with a field of the benchmark."""
    causes = []
    if benchmark.verifier:
        causes.append("verifier: Proctor cannot give a verifier a model or variables yet")
    if benchmark.scoring.rule not in (ScoringRule.BINARY, ScoringRule.REWARD):
        causes.append(f"scoring.rule: attempts do not yet record what {benchmark.scoring.rule} needs")
    return [f"{cause}. Remove the benchmark." for cause in causes]
