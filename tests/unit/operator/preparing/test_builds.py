import pytest

from proctor_api.clients.kube import KubeError
from proctor_api.ledger import layout
from proctor_api.plans.builds import NODE_IS_UNFIT, BuildOrder
from proctor_api.plans.prepared import SuiteReply, Wait
from proctor_api.resources.kinds import SUITE, VARIANT
from proctor_api.resources.run import PodSettings
from proctor_operator.pods.build import build_image_job, job_name
from proctor_operator.pods.common import ROLE_LABEL
from proctor_operator.preparing.builds import Progress, decide
from proctor_operator.preparing.preparation import Preparations, about_suite, about_variant
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource
from proctor_operator.settings import BuildSettings, StoreIdentity
from proctor_operator.states import Health, NotReadyError, timestamp
from tests.support.cluster import SETTINGS, MemoryCluster, a_node, a_run, ended
from tests.support.store import MemoryStore

BUILDS = BuildSettings(repository="built.test/tasks", secret_name="pusher", parallelism=2)
CHART = SETTINGS.model_copy(update={"builds": BUILDS, "ca_config_map": "ca", "env": {"HTTPS_PROXY": "http://p.test"}})


def test_only_free_places_are_filled_whoever_holds_the_others():
    outcomes = {"foreign": "running", "a": "built", "b": "failed", "c": "running"}
    assert decide(list("abcde"), outcomes, 3) == Progress(["d"], ["e"], ["c"], ["b"])
    assert decide(list("de"), outcomes, 1) == Progress([], ["d", "e"], [], [])


def test_each_container_has_only_the_credentials_that_it_needs(order):
    spec = build_image_job(order(), ["puller"], owner=a_run(), settings=CHART)["spec"]["template"]["spec"]
    volumes = {volume["name"]: volume for volume in spec["volumes"]}
    fetch, build, push = *spec["initContainers"], *spec["containers"]

    def mounted(container):
        return {mount["name"] for mount in container["volumeMounts"]}

    def secrets(container):
        return {volumes[name]["secret"]["secretName"] for name in mounted(container) if "secret" in volumes[name]}

    assert [secrets(each) for each in (fetch, build, push)] == [{"store", "puller", "pusher"}, set(), {"pusher"}]
    assert mounted(build) & (mounted(fetch) | mounted(push)) == {"image"}
    assert (len(volumes), spec["automountServiceAccountToken"]) == (len(spec["volumes"]), False)
    assert {variable["name"] for variable in build["env"]} == {"HOME", "TMPDIR", "HTTPS_PROXY"}
    assert any("configMap" in volumes[name] for name in mounted(build))


@pytest.mark.parametrize("is_walled", [True, False])
def test_the_builder_gets_neither_the_identity_nor_the_means_to_lift_its_wall(order, is_walled):
    identity = StoreIdentity(role_arn="role", audience="sts")
    settings = SETTINGS.model_copy(update={"store_identity": identity, "builds": BuildSettings(wall=is_walled)})
    spec = build_image_job(order(), [], owner=a_run(), settings=settings)["spec"]["template"]["spec"]
    steps = [*spec["initContainers"], *spec["containers"]]
    tokens = {volume["name"] for volume in spec["volumes"] if "projected" in volume}
    assert [bool(tokens & {mount["name"] for mount in step["volumeMounts"]}) for step in steps] == [True, False, True]
    rights = [{"NET_ADMIN", "NET_RAW"} & set(step["securityContext"]["capabilities"]["add"]) for step in steps]
    assert rights == ([{"NET_ADMIN"}, set(), {"NET_ADMIN"}] if is_walled else [set()] * 3)


def test_a_longer_timeout_gives_a_new_job_and_another_task_does_not(order):
    renamed = order().model_copy(update={"task": "other", "task_digest": "other"})
    assert job_name(renamed, CHART) == job_name(order(), CHART) != job_name(order(seconds=900), CHART)


class JobsByRole(MemoryCluster):
    async def request(self, method, path, body=None):
        answer = await super().request(method, path, body)
        return {"items": self.jobs("build")} if "/jobs?" in path else answer

    def jobs(self, role):
        return [job for job in self.objects["jobs"].values() if job["metadata"]["labels"][ROLE_LABEL] == role]


class Story:
    def __init__(self, settings=CHART, **spec):
        self.settings = settings
        self.cluster, self.store = JobsByRole(a_run()), MemoryStore()
        spec |= {"benchmarks": [{"name": "b", "source": {"s3": {"prefix": "p"}}}]}
        self.suite = Resource(SUITE, {"metadata": {"name": "s", "uid": "s", "generation": 1}, "spec": spec})
        self.question = about_suite(self.suite, settings)
        self.restart()

    def restart(self):
        self.preparations = Preparations(Context(self.settings, self.cluster, self.store, now=lambda: self.cluster.now))

    async def ask(self):
        try:
            return await self.preparations.ask(self.question, self.suite, PodSettings())
        except NotReadyError as error:
            return error.state

    async def prepare(self, **reply):
        await self.ask()
        self.store.put(layout.job_reply(self.question.key_for(self.suite)), SuiteReply(**reply).encode())
        (job,) = self.cluster.jobs("prepare")
        job["status"] = {"conditions": [{"type": "Complete", "status": "True"}]}
        return await self.ask()

    def end(self, order, ending=None):
        job = self.cluster.objects["jobs"][job_name(order, self.settings)]
        job["status"] = {"conditions": [{"type": "Failed" if ending else "Complete", "status": "True"}]}
        if ending:
            metadata = job["metadata"] | {"name": "pod"}
            self.cluster.pods["pod"] = {"metadata": metadata, "spec": {}, "status": {"initContainerStatuses": [ending]}}

    @property
    def builds_started(self):
        return sum(write[0] == "create" and write[2].startswith("build-") for write in self.cluster.writes)


async def test_builds_take_turns_through_a_restart_and_then_the_suite_is_prepared_again(order):
    story, orders = Story(), [order(name) for name in "abc"]
    assert ((await story.prepare(builds=orders)).reason, story.builds_started) == ("Building", 2)
    story.restart()
    story.end(orders[0])
    assert "1 of 3" in (await story.ask()).message
    del story.cluster.objects["jobs"][job_name(orders[0], CHART)]  # it expires
    story.end(orders[1])
    story.end(orders[2])
    assert (await story.ask()).reason == "Preparing"
    assert ((await story.prepare(suite_digest="done")).suite_digest, story.builds_started) == ("done", 3)


async def test_a_builds_wall_closes_the_nodes_public_addresses(order):
    story = Story(CHART.model_copy(update={"read_nodes": True}))
    story.cluster.objects["nodes"]["node"] = a_node("amd64", "198.51.100.7")
    await story.prepare(builds=[order()])
    (job,) = story.cluster.jobs("build")
    fetch = job["spec"]["template"]["spec"]["initContainers"][0]
    wall = BuildOrder.model_validate_json(fetch["command"][-1]).wall
    assert (wall.enabled, wall.denied_cidrs) == (True, ["198.51.100.7/32"])


async def test_a_build_whose_pod_is_refused_says_why(order):
    story = Story()
    await story.prepare(builds=[order()])
    story.cluster.refusals["POST", "pods"] = KubeError(403, "Forbidden", "exceeded quota: team")
    story.cluster.advance(20)
    assert "exceeded quota: team" in (await story.ask()).message


@pytest.mark.parametrize(
    ("ending", "cause"),
    [(ended("build", 1, "Error", "no make"), "no make"), (ended("build", 137, "OOMKilled"), "Raise builds.resources")],
)
async def test_a_failure_shows_at_once_and_is_not_built_again_until_it_changes(order, ending, cause):
    story, orders = Story(), [order(name) for name in "abc"]
    await story.prepare(builds=orders)
    story.end(orders[0], ending)
    state = await story.ask()
    assert (state.health, state.reason, story.builds_started) == (Health.STALLED, "BuildFailed", 3)
    assert cause in state.message.partition('task "a": environment/Dockerfile')[2]
    story.end(orders[1])
    story.end(orders[2])
    await story.ask()
    story.cluster.advance(60)
    assert ((await story.prepare(builds=orders[:1])).reason, story.builds_started) == ("BuildFailed", 3)
    story.cluster.advance(60)
    assert ((await story.prepare(builds=[order("mended")])).reason, story.builds_started) == ("Building", 4)
    story.end(order("mended"))
    assert (await story.ask()).reason == "Preparing"


async def test_an_image_that_the_registry_dropped_is_built_again_though_its_job_is_still_there(order):
    story = Story()
    await story.prepare(builds=[order()])
    story.end(order())
    assert ((await story.prepare(builds=[order()])).reason, story.builds_started) == ("Building", 2)


async def test_a_node_that_can_build_nothing_ends_the_queue_at_once(order):
    story, orders = Story(), [order(name) for name in "abcde"]
    await story.prepare(builds=orders)
    story.end(orders[0], ended("build", NODE_IS_UNFIT, "Error", "Set builds.sysAdmin."))
    state = await story.ask()
    assert (state.health, state.reason, story.builds_started) == (Health.STALLED, "BuildFailed", 2)
    assert "Set builds.sysAdmin. No further build starts" in state.message
    story.cluster.advance(60)
    assert ((await story.prepare(builds=orders)).reason, story.builds_started) == ("BuildFailed", 2)


async def test_a_registrys_wait_is_kept_and_is_no_stall():
    story = Story()
    state = await story.prepare(wait=Wait(seconds=3000, message="100 of 150."))
    story.cluster.advance(2999)
    assert (await story.ask(), story.cluster.jobs("prepare")) == (state, [])
    story.cluster.advance(1)
    assert (state.health, state.reason) == (Health.RECONCILING, "RegistryRateLimited")
    assert state.message.endswith(f"100 of 150. Going on at {timestamp(story.cluster.now)}.")
    assert (await story.prepare(suite_digest="done")).suite_digest == "done"


@pytest.mark.parametrize(
    ("chart", "suite", "expected"),
    [(["charts"], ["suites"], {"charts", "suites"}), (["charts"], [], {"charts"}), ([], [], {"accounts"})],
)
async def test_the_jobs_get_the_pull_secrets_that_a_node_would_use(order, chart, suite, expected):
    settings = SETTINGS.model_copy(update={"image_pull_secrets": chart, "store_secret": ""})
    story = Story(settings, imagePullSecrets=[{"name": name} for name in suite])
    story.cluster.objects["serviceaccounts"]["runner"] = {"imagePullSecrets": [{"name": "accounts"}]}
    await story.prepare(builds=[order()])
    for role in ("prepare", "build"):
        (job,) = story.cluster.jobs(role)
        volumes = job["spec"]["template"]["spec"]["volumes"]
        assert {volume["secret"]["secretName"] for volume in volumes if "secret" in volume} == expected


@pytest.mark.parametrize(
    ("agent", "expected"),
    [({"name": "nop"}, {"store"}), ({"name": "command", "command": "a", "image": "a.test/b"}, {"store", "pusher"})],
)
async def test_a_kit_job_gets_pull_secrets_only_to_pin_an_image(agent, expected):
    story, spec = Story(), {"agent": agent}
    story.question = about_variant(Resource(VARIANT, story.suite.body | {"spec": spec}), CHART)
    await story.ask()
    (job,) = story.cluster.jobs("kit")
    volumes = job["spec"]["template"]["spec"]["volumes"]
    assert {volume["secret"]["secretName"] for volume in volumes if "secret" in volume} == expected
