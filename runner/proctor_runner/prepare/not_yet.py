"""What is read and checked in full, but refused because the attempt Pod cannot run it faithfully."""

from proctor_api.prepared import PreparedTask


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
