import pytest

from tests.support.sources import CONFIG

STEP = '[[steps]]\nname = "a"\n'
NETWORK = "network_mode in [environment] or in [agent] or in [verifier]"


def test_a_network_mode_above_the_tables_is_refused(check):
    assert check('network_mode = "no-network"\n' + CONFIG).problems == [
        f"task.toml network_mode: is in the wrong table, and would be ignored. Write {NETWORK}, or remove it."
    ]


@pytest.mark.parametrize(
    ("settings", "place", "meant"),
    [
        ('[agent]\nnetwork-mode = "no-network"', "[agent] network-mode", "network_mode"),
        ('[agnet]\nnetwork_mode = "no-network"', "agnet", "agent"),
        ("[verifier]\ntimeout_secs = 1", "[verifier] timeout_secs", "timeout_sec"),
        ("allowInternet = false", "[environment] allowInternet", "allow_internet"),
        ("[verifier.environment]\ngpu = 1", "[verifier.environment] gpu", "gpus"),
        (STEP + "min_rewrad = 1", "[[steps]] min_rewrad", "min_reward"),
        (STEP + 'agent = {usr = "a"}', "[steps.agent] usr", "user"),
        ('network = "no-network"', "[environment] network", "network_mode"),
        ('net_mode = "no-network"', "[environment] net_mode", "network_mode"),
        ("internet = false", "[environment] internet", "allow_internet"),
        ('image = "a"', "[environment] image", "docker_image"),
        ('allowed_domains = ["a"]', "[environment] allowed_domains", "allowed_hosts"),
        ("no_network = true", "[environment] no_network", "network_mode"),
        ("num_cpus = 2", "[environment] num_cpus", "cpus"),
        ("memory_limit_mb = 2", "[environment] memory_limit_mb", "memory_mb"),
        ("[agent]\ntime_limit_sec = 1", "[agent] time_limit_sec", "timeout_sec"),
        ('[resources]\nworkdir = "/a"', "[resources] workdir", "workdir in [environment]"),
        ("mem = 1", "[environment] mem", "memory_mb"),
        ("memory = 2048", "[environment] memory", "memory_mb"),
        ("memory_gb = 2", "[environment] memory_gb", "memory_mb"),
        ("disk_gb = 2", "[environment] disk_gb", "storage_mb"),
        ("build_timeout = 2", "[environment] build_timeout", "build_timeout_sec"),
        ("[agent]\ntimeout = 1", "[agent] timeout", "timeout_sec"),
        ("[agent]\ntimout = 1", "[agent] timout", "timeout_sec"),
        ("[agent]\ntimeout_minutes = 1", "[agent] timeout_minutes", "timeout_sec"),
        ('[verifier]\nmode = "separate"', "[verifier] mode", "network_mode or environment_mode"),
        ('healthcheck = {command = "a", interval = 1}', "[environment.healthcheck] interval", "interval_sec"),
        ('[[verifier.collect]]\ncommand = "a"\ntimeout = 1', "[[verifier.collect]] timeout", "timeout_sec"),
        ("[agent]\nallow_internet = false", "[agent] allow_internet", "allow_internet in [environment]"),
        ("[verifier]\ncpus = 1", "[verifier] cpus", "cpus in [environment] or in [verifier.environment]"),
        ("[agent]\ninternet = false", "[agent] internet", "allow_internet in [environment]"),
        ('[agent]\nmemory = "2G"', "[agent] memory", "memory_mb in [environment]"),
        ("timeout_sec = 1", "[environment] timeout_sec", "timeout_sec in [agent] or in [verifier]"),
        ("max_agent_timeout_sec = 1", "[environment] max_agent_timeout_sec", "timeout_sec in [agent]"),
        ("artifacts = []", "[environment] artifacts", "artifacts at the top, before any table or in [[steps]]"),
        ('[network]\nmode = "no-network"', "network", NETWORK),
        ('[metadata]\nnetwork_mode = "no-network"', "[metadata] network_mode", NETWORK),
        ('[solution.env]\nnetwork_mode = "no-network"', "[solution.env] network_mode", NETWORK),
        ("[environment.resources]\ncpus = 2", "[environment.resources] cpus", "cpus in [environment]"),
    ],
)
def test_a_slip_is_refused_with_the_right_key(check, settings, place, meant):
    (problem,) = check(CONFIG + settings, {"steps/a/instruction.md": "A"}).problems
    assert problem.startswith(f"task.toml {place}: ")
    assert problem.endswith(f"would be ignored. Write {meant}, or remove it.")


def test_older_and_foreign_keys_load(check):
    settings = 'memory = "1G"\nstorage = "1G"\nallow_internet = true\nowner = "a"\nenv = {cpu = "1"}\nimage = "a"\n'
    metadata = '[metadata]\nallow_internet = true\ndocker_image = "b"\nuser = "a"\nos = "b"\ntimeout = 1\n'
    metadata += "[metadata.agent]\nusr = 1"
    config = (
        f'version = "1"\nname = "a"\ndescription = "a"\n{CONFIG}{settings}[agent]\nsetup_timeout_sec = 1\n{metadata}'
    )
    assert check(config, {"environment/Dockerfile": "FROM a"}).problems == []
