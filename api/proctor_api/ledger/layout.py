"""Where everything lies in the bucket."""

from proctor_api.plans.plan import RunId, WorkId

# Empty. A store that lets it be created twice cannot keep a ledger.
WRITE_PROBE = "write-probe"


def task_bundle(digest: str) -> str:
    return f"tasks/{digest}.tar.gz"


def task_outline(digest: str) -> str:
    return f"tasks/{digest}.json"


def image_document(digest: str) -> str:
    """An image's index, manifest or configuration, byte for byte as its registry sent it."""
    return f"images/{digest.removeprefix('sha256:')}.json"


def prepared_suite(digest: str) -> str:
    return f"suites/{digest}.json"


def kit(recipe_digest: str) -> str:
    """Says which archive was built from a recipe."""
    return f"kits/{recipe_digest}.json"


def kit_archive(digest: str) -> str:
    return f"kits/{digest}.tar.zst"


def job_request(job_key: str) -> str:
    return f"jobs/{job_key}/request.json"


def job_reply(job_key: str) -> str:
    return f"jobs/{job_key}/reply.json"


def catalog_entry(namespace: str, number: int) -> str:
    """Numbered from 1, without gaps."""
    return f"catalog/{namespace}/{number}.json"


def runs_of(namespace: str) -> str:
    return f"runs/{namespace}"


def run_folder(run: RunId) -> str:
    return f"{runs_of(run.namespace)}/{run.name}/{run.uid}"


def plan(run: RunId) -> str:
    return f"{run_folder(run)}/plan.json"


def controls(run: RunId) -> str:
    return f"{run_folder(run)}/controls.json"


def reused_tasks(run: RunId) -> str:
    return f"{run_folder(run)}/reuse.json"


def reused_of_task(run: RunId, task: str) -> str:
    return f"{run_folder(run)}/reused/{task}.json"


def final_tries(run: RunId, task: str) -> str:
    return f"{run_folder(run)}/final-tries/{task}.json"


def results(run: RunId) -> str:
    return f"{run_folder(run)}/results.json"


def earlier_results(run: RunId, number: int) -> str:
    """What results.json held before it was replaced. Numbered from 1, without gaps."""
    return f"{run_folder(run)}/earlier-results/{number}.json"


def repair(run: RunId, number: int) -> str:
    """Numbered from 1, without gaps."""
    return f"{run_folder(run)}/repairs/{number}.json"


def annotation(run: RunId, number: int) -> str:
    """Numbered from 1, without gaps."""
    return f"{run_folder(run)}/annotations/{number}.json"


def stop(run: RunId, number: int) -> str:
    """Numbered from 1, without gaps."""
    return f"{run_folder(run)}/stops/{number}.json"


def cancellation(run: RunId) -> str:
    return f"{run_folder(run)}/cancellation.json"


def same_task_records(run: RunId) -> str:
    return f"{run_folder(run)}/same-task.json"


def gate(run: RunId) -> str:
    return f"{run_folder(run)}/gate.json"


def baseline(run: RunId) -> str:
    return f"{run_folder(run)}/baseline.json"


def series_entry(namespace: str, series: str, number: int) -> str:
    """Numbered from 1, without gaps."""
    return f"series/{namespace}/{series}/{number}.json"


def report_folder(run: RunId) -> str:
    return f"{run_folder(run)}/report"


def try_folder(run: RunId, try_id: WorkId) -> str:
    """A follow-up's folder lies inside its try's, and holds the same kinds of object."""
    return f"{run_folder(run)}/attempts/{try_id}"


def claim(run: RunId, try_id: WorkId) -> str:
    return f"{try_folder(run, try_id)}/claim.json"


def trial_folder(run: RunId, try_id: WorkId) -> str:
    return f"{try_folder(run, try_id)}/trial"


def trial_remainder(run: RunId, try_id: WorkId) -> str:
    """The part of the trial folder that objects cannot hold one by one: links, odd names, very many files."""
    return f"{try_folder(run, try_id)}/trial-remainder.tar.gz"


def first_answer(run: RunId, try_id: WorkId) -> str:
    """There once the model has answered, which lets the operator start more of the variant's attempts."""
    return f"{try_folder(run, try_id)}/answered.json"


def spend_so_far(run: RunId, try_id: WorkId) -> str:
    return f"{try_folder(run, try_id)}/spend.json"


def allowance(run: RunId, try_id: WorkId, number: int) -> str:
    """Numbered from 1, without gaps."""
    return f"{try_folder(run, try_id)}/allowance-{number}.json"


def findings(run: RunId, try_id: WorkId) -> str:
    return f"{try_folder(run, try_id)}/findings.json"


def record(run: RunId, try_id: WorkId) -> str:
    return f"{try_folder(run, try_id)}/record.json"
