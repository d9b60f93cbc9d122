import pytest

from proctor_api.errors import RefusedError
from proctor_api.plans.prepared import HealthCheck, Mount, Needs
from proctor_api.plans.sandboxes import WallSettings
from proctor_runner.images.needed import images_of
from proctor_runner.images.registries import Resolved
from proctor_runner.pod import containers
from proctor_runner.tasks.compose.interpolation import Variables, interpolate
from proctor_runner.tasks.pinning import pin
from proctor_runner.wall.nftables import Policy, ruleset
from tests.support.sources import CONFIG, IMAGE, write

FILE = "environment/docker-compose.yaml"


@pytest.fixture
def read(check):
    def run(text, config=CONFIG, files=None, images=None):
        checked = check(config, {FILE: text} | (files or {}))
        assert checked.problems == []
        configs = {name: {"Cmd": ["serve"]} | (images or {}).get(name, {}) for name in images_of(checked.task)}
        resolved = {name: Resolved(f"{name}@digest", config) for name, config in configs.items()}
        return pin(checked.task, resolved)

    return run


def test_unset_variables_are_empty_and_set_no_limit(read):
    text = """
services:
  main:
    network_mode: ${NETWORK_MODE:-bridge}
    environment: ["TEST_DIR=${TEST_DIR}", FROM_HOST, "PATH=/opt/bin:$PATH", "TOKEN=${TOKEN:-}"]
    deploy: {resources: {limits: {cpus: "${CPUS}", memory: "${MEMORY}"}}}
"""
    main = read(text).main
    assert main.compose.env.pop("PATH").startswith("/opt/bin:/usr/local/sbin:")
    assert (main.compose.env, main.needs) == ({"TEST_DIR": "", "TOKEN": ""}, Needs())


@pytest.mark.parametrize(
    "hosts", ["['a.test:192.0.2.1', 'a.test=[2001:db8::1]']", "{a.test: [192.0.2.1, '2001:db8::1']}"]
)
def test_extra_hosts_dns_and_links_reach_the_containers_files(read, tmp_path, hosts):
    main = f"{{extra_hosts: {hosts}, dns: 192.0.2.53, dns_search: [a.test, b.test], links: ['db:store']}}"
    task = read(f"services: {{main: {main}, db: {{image: x}}}}")
    assert task.main.compose.depends_on == {"db": "started"}
    of_pod = "search cluster.local\nnameserver 10.0.0.10\noptions ndots:5\n"
    files = write(tmp_path / "files", {f"{name}/resolv.conf": of_pod for name in ("main", "service-1-db")})
    containers.fill_files(task, tmp_path, files)
    shared = ["", "127.0.0.1\tmain", "127.0.0.1\tstore", "127.0.0.1\tdb"]
    assert (files / "main/hosts").read_text().splitlines() == [*shared, "192.0.2.1\ta.test", "2001:db8::1\ta.test"]
    assert (files / "service-1-db/hosts").read_text().splitlines() == shared
    assert (files / "main/resolv.conf").read_text() == "search a.test b.test\nnameserver 192.0.2.53\n"
    assert (files / "service-1-db/resolv.conf").read_text() == of_pod


@pytest.mark.parametrize("mode", ["public", "allowlist", "no-network"])
def test_a_tasks_name_server_is_only_spared_the_proxy_and_only_in_a_public_phase(mode):
    usual, own = (ruleset(Policy(mode), WallSettings(), 5353, servers) for servers in ([], ["192.0.2.53"]))
    assert ("192.0.2.53" in own) == (mode == "public")
    assert own.partition("chain outgoing")[2] == usual.partition("chain outgoing")[2]
    assert own.partition("chain names")[0] == usual.partition("chain names")[0]


def test_an_empty_file_is_not_taken_for_a_task_without_services(check):
    (problem,) = check(files={FILE: "\n"}).problems
    assert problem.startswith(f"{FILE} is empty.")


def test_services_are_read_in_their_order_of_start(read):
    task = read(
        """
x-common: &common {restart: unless-stopped}
services:
  main:
    build: {context: "${CONTEXT_DIR}"}
    environment: [A=compose, B=compose]
    depends_on: [api]
    cap_add: [cap_sys_ptrace]
    shm_size: 1gb
    volumes: ["data:/data:ro,nocopy", "${HOST_AGENT_LOGS_PATH}:${ENV_AGENT_LOGS_PATH}"]
  api:
    <<: *common
    image: tasks.test/api
    entrypoint: []
    command: serve --name 'a b' $$HOME
    user: 1000
    env_file: api.env
    environment: {OFF: no, VERSION: 1.10, FROM_TASK: "${A}", B2: }
    depends_on: {db: {condition: service_healthy}}
    ports: [22:22, "127.0.0.1:9:8000-8001/udp"]
    deploy: {resources: {limits: {cpus: "0.5", memory: 256M}}}
  db:
    image: postgres:17
    container_name: the_db
    networks: {default: {aliases: [pg]}}
    healthcheck: {test: pg_isready, interval: 1m500ms, retries: 9}
    volumes: ["data:/var/db/", "./init.sql:/init.sql:ro"]
    tmpfs: /run:size=64m
  debugger: {image: tasks.test/debug, profiles: [debug]}
volumes:
  data:
""",
        CONFIG + 'cpus = 2\nenv = {A = "${HOST:-task}"}',
        {"environment/init.sql": "", "environment/api.env": "K='$x'\nOFF=yes\n", "environment/.env": "B2=dot"},
    )
    main, (db, api) = task.main.compose, task.services
    assert (task.main.image.pinned, task.main.needs) == (f"{IMAGE}@digest", Needs(cpus=2))
    assert (main.command, main.env) == (["sh", "-c", "sleep infinity"], {"A": "task", "B": "compose"})
    assert (main.depends_on, main.added_capabilities, main.shared_memory_mb) == (
        {"api": "started"},
        ["SYS_PTRACE"],
        1024,
    )
    assert main.mounts == [Mount(kind="volume", source="data", target="/data", read_only=True)]
    assert (api.name, api.needs, api.compose.restart) == ("api", Needs(cpus=0.5, memory_mb=256), "always")
    assert (api.compose.entrypoint, api.compose.command) == ([], ["serve", "--name", "a b", "$HOME"])
    assert api.compose.env == {"K": "$x", "OFF": "no", "VERSION": "1.10", "FROM_TASK": "task", "B2": "dot"}
    assert (api.compose.user, api.compose.ports) == ("1000", ["22/tcp", "8000/udp", "8001/udp"])
    assert (db.image.pinned, db.compose.host_names) == ("postgres:17@digest", ["db", "the_db", "pg"])
    assert db.compose.health_check == HealthCheck(
        command=["/bin/sh", "-c", "pg_isready"], interval_seconds=60.5, retries=9
    )
    assert db.compose.mounts == [
        Mount(kind="volume", source="data", target="/var/db", seeded=True),
        Mount(kind="taskFiles", source="environment/init.sql", target="/init.sql", read_only=True, is_file=True),
        Mount(kind="memory", target="/run", size_mb=64),
    ]


@pytest.mark.parametrize(
    ("given", "result"),
    [
        ("", HealthCheck(command=["ping"], interval_seconds=2)),
        ("healthcheck: {retries: 7}", HealthCheck(command=["ping"], interval_seconds=2, retries=7)),
        ("healthcheck: {test: [CMD, own]}", HealthCheck(command=["own"], interval_seconds=2)),
        ("healthcheck: {disable: true}", None),
        ("healthcheck: {test: [NONE]}", None),
    ],
)
def test_the_images_health_check_fills_the_gaps(read, given, result):
    images = {"db": {"Healthcheck": {"Test": ["CMD", "ping"], "Interval": 2_000_000_000}}}
    assert read(f"services: {{db: {{image: db, {given}}}}}", images=images).services[0].compose.health_check == result


def test_what_only_the_images_show_is_refused_too(read):
    with pytest.raises(RefusedError, match=r"services\.a: neither it nor its image has a command"):
        read("services: {a: {image: db, entrypoint: []}}")
    images = {"db": {"ExposedPorts": {"5432/tcp": {}}}}
    with pytest.raises(RefusedError, match="a and b both use port 5432/tcp"):
        read("services: {a: {image: db}, b: {image: db}}", images=images)
    assert len(read("services: {a: {image: db}, b: {image: db, expose: [5433]}}", images=images).services) == 2
    with pytest.raises(RefusedError, match="db has no health check to wait for"):
        read("services: {db: {image: db}, main: {depends_on: {db: {condition: service_healthy}}}}")


@pytest.mark.parametrize(
    ("services", "problem"),
    [
        ("a: {image: x, expose: [80]}, b: {image: x, ports: ['81:80']}", "services: a and b both use port 80/tcp"),
        ("main: {privileged: true}", "services.main.privileged: "),
        ("main: {cap_add: [NET_ADMIN]}", "services.main.cap_add: NET_ADMIN"),
        ("main: {cap_add: [SYS_TIME]}", "services.main.cap_add: SYS_TIME"),
        ("main: {tmpfs: /proctor/tools/}", "services.main.volumes: /proctor/tools is a place that Proctor needs"),
        ("main: {tmpfs: /a, volumes: [/a]}", "services.main.volumes: /a is mounted twice"),
        ("main: {deploy: {resources: {reservations: {devices: [{count: 1}]}}}}", "services.main.deploy.resources."),
        ("main: {tmpfs: a}", "services.main.tmpfs: a is not an absolute path"),
        ("main: {network_mode: host}", "services.main.network_mode: "),
        ("main: {sysctls: {a: 1}}", "services.main.sysctls: a Pod cannot express this"),
        ("main: {networks: {n: {ipv4_address: 10.0.0.2}}}", "services.main.networks.n.ipv4_address: a Pod cannot"),
        ("a: {image: x, networks: [back]}", "networks: main and a are kept apart"),
        ("main: {volumes: ['/host/data:/data']}", "services.main.volumes[0]: /host/data is not within environment/"),
        ("main: {volumes: ['../tests:/t']}", "services.main.volumes[0]: ../tests is not within environment/"),
        ("main: {volumes: ['./gone:/t']}", "services.main.volumes[0]: environment/gone is missing"),
        ("main: {volumes: ['v:/v']}", 'services.main.volumes: "v" is not among the top-level volumes'),
        ("main: {volumes: ['.:/e']}, a: {image: x, volumes: ['.:/e:ro']}", "services: main and a share environment"),
        ("a: {image: x, volumes: ['${HOST_VERIFIER_LOGS_PATH}:/l']}", "services.a.volumes[0]: only main has"),
        ("main: {command: 'ls ${CONTEXT_DIR}'}", "services.main.command: names something on Harbor's host"),
        ("main: {environment: [KEY]}", "services.main.environment: nothing fills ${KEY}"),
        ("main: {environment: {A: $KEY}}", "services.main.environment.A: nothing fills ${KEY}"),
        ("main: {environment: {A: '${B:?}'}}", "services.main.environment.A: nothing fills ${B}, which is required"),
        ("main: {cpus: 1,5}", "line 1: services.main.cpus: 1,5 is read as 1."),
        ("main: {dns: one.example}", "services.main.dns: 'one.example' is not an IP address"),
        ("main: {dns: 'fe80::1%x accept'}", "services.main.dns: 'fe80::1%x accept' is not an IP address"),
        ("main: {extra_hosts: ['a:host-gateway']}", "services.main.extra_hosts: a Pod has no host"),
        ("main: {extra_hosts: ['a b:192.0.2.1']}", "services.main.extra_hosts: 'a b' cannot name a host"),
        ("main: {links: ['gone:db']}", 'services.main.depends_on: no service "gone"'),
        ("main: {network_mode: bridge}, a: {image: x}", "networks: a and main are kept apart"),
        ("main: {shm_size: big}", "services.main.shm_size: is not a size"),
        ("main: {depends_on: [gone]}", 'services.main.depends_on: no service "gone"'),
        ("main: {depends_on: [a]}, a: {image: x, depends_on: [main]}", "services: a → main → a wait for each other"),
        ("a: {command: x}", "services.a.image: none is named"),
        ("a: {build: ./a, image: app}", "services.a.image: environment/a is not a folder"),
        ("a: {image: x, deploy: {replicas: 2}}", "services.a.deploy.replicas: "),
        ("a: [", "line 1: "),
    ],
)
def test_what_a_pod_cannot_express_is_refused_by_name(check, services, problem):
    (only,) = check(files={FILE: f"services: {{{services}}}"}).problems
    assert only.startswith(f"{FILE} {problem}")


def test_an_internal_network_is_not_run_open(check):
    (only,) = check(files={FILE: "networks: {default: {internal: true}}"}).problems
    assert "services.main.networks: it is cut off from outside" in only


def test_aliases_cannot_expand_without_end(check):
    (only,) = check(files={FILE: "x-a: &a [*a]"}).problems
    assert "expands to more than" in only


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("$A/${A}x", "1/1x"),
        ("$$A $(date) 5$", "$A $(date) 5$"),
        ("${EMPTY:-d}|${EMPTY-d}|${UNSET-d}", "d||d"),
        ("${UNSET:-${A}}", "1"),
        ("${A:+yes}${UNSET:+no}", "yes"),
        ("${A:?why}", "1"),
        ("a${UNSET}b$AUTHOR", "ab"),
    ],
)
def test_interpolation(text, result):
    assert interpolate(text, Variables({"A": "1", "EMPTY": ""})) == result


@pytest.mark.parametrize(
    ("start", "named"),
    [
        ("entrypoint: /start", "entrypoint: environment/start.sh"),
        ("command: sh -c 'true && /opt/run; true'", "command: environment/bin/run"),
        ("command: ./run, working_dir: /opt", "command: environment/bin/run"),
        ("command: bash start", "command: environment/start.sh"),
        ("command: /opt/app.py", "command: environment/bin/app.py"),
        ("entrypoint: python, command: /opt/app.py /opt/app.conf", None),
        (f"command: serve {'x' * 300}", None),
    ],
)
def test_crlf_is_named_in_a_mounted_script_that_a_service_runs(check, start, named):
    files = {
        FILE: f"services:\n  db: {{image: db, volumes: ['./start.sh:/start', './bin:/opt'], {start}}}",
        "environment/start.sh": "true\r\n",
        "environment/bin/run": "#!/bin/sh\ntrue\r\ntrue\r\n",
        "environment/bin/app.py": "#!/usr/bin/python\r\n",
        "environment/bin/app.conf": "a\r\n",
    }
    found = [problem.partition(" has CRLF")[0] for problem in check(files=files).problems]
    assert found == ([f"{FILE} services.db.{named}"] if named else [])


def test_a_key_given_twice_is_refused(check):
    (only,) = check(files={FILE: "services:\n  db: {image: a}\n  db: {image: b}\n"}).problems
    assert only.startswith(f"{FILE} line 3: db is given twice")


def test_a_key_that_overrides_a_merged_one_is_not_given_twice(read):
    text = "x-a: {b: {c: {d: &d {<<: {image: a}, image: b}}}}\nservices:\n  db: {<<: *d}\n"
    assert read(text).services[0].image.reference == "b"
