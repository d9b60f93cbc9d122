"""Creates a run's Pods as the namespace admits them, and keeps back those that it refuses or would limit too much."""

from collections.abc import Callable
from datetime import datetime, timedelta

from proctor_api.clients import kube
from proctor_api.clients.kube import Json, KubeError
from proctor_api.ledger.imposed_limits import LIMIT_IMPOSED
from proctor_api.plans.plan import WorkId
from proctor_operator.pods import quotas, refusals
from proctor_operator.pods.limit_deaths import Death, LimitDeaths
from proctor_operator.pods.rules import Lessons
from proctor_operator.pods.view import imposed_on
from proctor_operator.reconciling.worker import Context
from proctor_operator.states import Health, State

_AFTER_REFUSAL = timedelta(seconds=5)


class PodMaker:
    def __init__(self, context: Context) -> None:
        self.refusal: State | None = None  # of every Pod
        self.tries_again_at: datetime = context.now()
        self.misfits = refusals.Misfits()
        self._context = context
        self._path = kube.path_of("pods", context.settings.namespace)
        self._lessons = Lessons()

    async def make(
        self, work: WorkId, build: Callable[..., Json], deaths: LimitDeaths, on_held: Callable[[list[Death]], None]
    ) -> Json | None:
        """`build` takes `rules` and `cluster_ranges`. `on_held` is given the deaths that the Pod would repeat."""
        cluster, surroundings, now = self._context.cluster, self._context.surroundings, self._context.now()
        rules, nodes, lessons = await surroundings.rules(), await surroundings.nodes(), self._lessons
        if self.refusal or self.misfits.rests_until(work, now):
            return None
        pod = build(rules=lessons.applied_to(rules), cluster_ranges=nodes.public_ranges)
        try:
            if deaths.against(work) and (held := deaths.against(work, imposed_on(await surroundings.rehearse(pod)))):
                message = f"{held[-1].work.attempt}: {held[-1].message}"
                self.misfits.add(work, State(Health.STALLED, LIMIT_IMPOSED, message), now)
                on_held(held)
                return None
            made = await kube.create(cluster, self._path, pod)
        except KubeError as error:
            if not error.is_refusal:
                raise
            if lessons.after(str(error)) != lessons:
                self._lessons = self._lessons.after(str(error))
                return await self.make(work, build, deaths, on_held)
            if quotas.can_never_fit(str(error)):
                self.misfits.add(work, refusals.never_fits(work, str(error)), now)
            else:
                self.refusal, self.tries_again_at = refusals.refused(error), now + _AFTER_REFUSAL
            return None
        self.misfits.discard(work)
        return made or await kube.get(cluster, f"{self._path}/{pod['metadata']['name']}")
