"""What the namespace's LimitRanges, quotas and admission do to the requests and limits of an attempt's Pod."""

from collections.abc import Callable, Iterator

from proctor_api.clients.kube import Json, KubeError
from proctor_api.ledger.imposed_limits import Limits, imposed, spelled
from proctor_api.plans.prepared import Needs
from proctor_api.pods.pod_layout import MAIN, RUNNER
from proctor_api.resources.run import Fit
from proctor_cli.doctor.diagnosis import CaveatError
from proctor_operator.pods import quotas, sizing

_USUAL_NEEDS = Needs(cpus=1, memory_mb=2048)
_USUAL_TASK = "A task that states 1 CPU and 2 GiB"

type Rehearsal = Callable[[Json], Json]  # gives a Pod as the operator and admission would leave it


def examine(pod: Json, rehearse: Rehearsal) -> str:
    """The Pod's sandbox states no needs."""
    if caveats := [*_without_needs(pod, rehearse), *_with_usual_needs(pod, rehearse)]:
        raise CaveatError(" ".join(caveats))
    return f"The namespace adds no limit and lowers none. {_USUAL_TASK} is admitted."


def _listed(limits: Limits) -> str:
    return " and ".join(spelled(resource, amount) for resource, amount in sorted(limits.items()))


def _without_needs(pod: Json, rehearse: Rehearsal) -> Iterator[str]:
    planned, got = (sizing.limits_in(each["spec"]) for each in (pod, rehearse(pod)))
    if limits := imposed(planned[MAIN], got[MAIN]):
        yield (
            f"A task that states no limits gets {_listed(limits)}. An attempt that needs more gets no score until "
            "that is mended. Raise the default in the namespace's LimitRange or policy, or state the need in task.toml."
        )
    if limits := imposed(planned[RUNNER], got[RUNNER]):
        yield f"The runner gets {_listed(limits)}. To give it more, set limits in the chart's runner.resources."


def _with_usual_needs(pod: Json, rehearse: Rehearsal) -> Iterator[str]:
    resources = {"resources": sizing.resources(_USUAL_NEEDS, Fit())}
    containers = [each | resources if each["name"] == MAIN else each for each in pod["spec"]["containers"]]
    usual = pod | {"spec": pod["spec"] | {"containers": containers}}
    try:
        planned, got = (sizing.limits_in(each["spec"])[MAIN] for each in (usual, rehearse(usual)))
    except KubeError as error:
        if not error.is_refusal:
            raise
        said = str(error).partition(". Ask for that permission")[0].rstrip(".")
        fate = "has to wait" if quotas.is_full(said) else "can never start"
        yield f"{_USUAL_TASK} {fate}: {said}. Raise the namespace's quota or LimitRange, or lower a run's spec.fit."
        return
    if lowered := imposed(planned, {resource: got[resource] for resource in planned.keys() & got.keys()}):
        yield f"{_USUAL_TASK} gets only {_listed(lowered)}. Exempt the namespace from the policy that lowers limits."
