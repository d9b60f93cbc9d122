"""What `proctor run` makes of its options and files, and what it would change."""

import base64
from types import SimpleNamespace

import pytest
import yaml

from proctor_api.errors import ProctorError
from proctor_api.resources.run import EvalRunSpec
from proctor_cli.starting import applying, submission
from proctor_cli.starting.agents import objects_for
from proctor_cli.starting.changes import Change
from proctor_cli.starting.objects import manifest, name_of, numbered, slug
from proctor_cli.starting.submission import Request, compose

KEY = "placeholder-key"
RUN = manifest("EvalRun", "nightly", {"suite": "s", "variants": ["a"], "tasks": {"names": ["x*"], "seed": 4}})


@pytest.mark.parametrize(
    ("option", "variable", "name", "model", "secret"),
    [
        ("claude-code:claude-sonnet-5", "ANTHROPIC", "claude-code-claude-sonnet-5", "anthropic/claude-sonnet-5", None),
        ("codex@1.2:openai/gpt-5.4", "OPENAI", "codex-1-2-gpt-5-4", "openai/gpt-5.4", None),
        ("gemini-cli:gemini-2.5-pro", "GOOGLE", "gemini-cli-gemini-2-5-pro", "google/gemini-2.5-pro", "gemini"),
        (
            "opencode:openrouter/q/Big:free",
            "OPENROUTER",
            "opencode-openrouter-q-big-free",
            "openrouter/q/Big:free",
            None,
        ),
    ],
)
def test_an_agent_option_gives_a_variant_and_a_secret(option, variable, name, model, secret):
    holder, variant = objects_for(option, {f"{variable}_API_KEY": f"{KEY}\r\n"})
    secret = secret or variable.lower()
    assert (name_of(holder), holder["stringData"]) == (secret, {"api-key": KEY})
    assert name_of(variant) == name
    assert variant["spec"]["model"] == {"name": model, "apiKeySecretRef": {"name": secret, "key": "api-key"}}


def test_the_providers_key_never_goes_to_another_address():
    (usual,) = objects_for("codex:gpt", {"OPENAI_BASE_URL": "https://api.openai.com/v1/"})
    assert usual["spec"]["model"] == {"name": "openai/gpt", "apiKeySecretRef": {"name": "openai", "key": "api-key"}}
    own = {"OPENAI_BASE_URL": "http://models.test/v1"}
    (keyless,) = objects_for("codex:gpt", own)
    assert keyless["spec"]["model"] == {"name": "openai/gpt", "baseUrl": "http://models.test/v1"}
    holder, variant = objects_for("codex:gpt", own | {"OPENAI_API_KEY": KEY})
    assert variant["spec"]["model"]["apiKeySecretRef"]["name"] == name_of(holder) != "openai"


@pytest.mark.parametrize(
    ("option", "address", "message"),
    [
        ("claude-code", "", "claude-code:PROVIDER/MODEL"),
        ("opencode:qwen", "", "opencode:PROVIDER/MODEL"),
        ("opencode:vllm/qwen", "", "Set VLLM_BASE_URL"),
        ("oracle:openai/gpt", "", "take no model"),
        ("command", "", "Write an AgentVariant"),
        ("Codex:openai/gpt", "", "agent.name"),
        ("codex:gpt", "http://localhost:8000/v1", "no Pod can reach"),
        ("codex:gpt", f"https://me:{KEY}@models.test", "baseUrl"),
    ],
)
def test_a_wrong_agent_option_is_explained(option, address, message):
    with pytest.raises(ProctorError, match=message) as error:
        objects_for(option, {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": address})
    assert KEY not in str(error.value)


def test_long_names_stay_legal_and_apart():
    names = {slug("A" * 70 + "x"), slug("A" * 70 + "y"), numbered("a" * 63, 12), slug("日本語")}
    assert len(names) == 4
    for name in names:
        EvalRunSpec(suite=name, variants=[name])


@pytest.fixture
def composed(tmp_path, monkeypatch):
    monkeypatch.setattr(submission, "connect", lambda namespace: namespace)
    submission.target.forget()

    def composed(*documents, **request):
        (tmp_path / "run.yaml").write_text(yaml.safe_dump_all(documents))
        return compose(Request(files=[str(tmp_path)] if documents else [], **request))

    return composed


def test_options_are_laid_over_the_files_run(composed):
    printed = RUN | {"metadata": {"name": "nightly", "namespace": "team", "uid": "1"}, "status": {"phase": "Complete"}}
    made = composed({"kind": "List", "items": [printed]}, spec={"tasks": {"sample": 2}}, name="pilot")
    assert made.connection == "team"
    assert made.run == RUN | {
        "metadata": {"name": "pilot", "namespace": "team"},
        "spec": RUN["spec"] | {"tasks": {"names": ["x*"], "seed": 4, "sample": 2}},
    }


def test_only_the_same_experiment_gets_the_same_name(composed):
    def name(*agents, **spec):
        return name_of(composed(suite="s", agents=list(agents), spec=spec).run)

    assert name("nop", "oracle") == name("oracle", "nop", "nop", parallelism=9, budget={"usd": 1})
    assert name("nop") == name("nop", tasks={"seed": 0})
    assert name("nop", tasks={"names": ["a", "b"]}) == name("nop", tasks={"names": ["b", "a"], "seed": 0})
    assert len({name("nop"), name("oracle"), name("nop", attemptsPerTask=1), name("nop", tasks={"sample": 1})}) == 4


def a_secret(**fields):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keys", "uid": "1"}} | fields


@pytest.mark.parametrize(
    ("documents", "request_", "message"),
    [
        ([], {}, "Nothing was named to run"),
        ([], {"suite": "s"}, "No agent was named"),
        ([RUN], {"suite": "s"}, "One run is started at a time"),
        ([RUN, RUN], {}, "One run is started at a time"),
        ([RUN], {"name": "Not_Legal"}, "not a legal name"),
        ([RUN], {"spec": {"attemptsPerTask": 101}}, "attemptsPerTask"),
        ([RUN | {"spec": RUN["spec"] | {"budjet": 1}}], {}, "budjet: is not a field"),
        ([RUN | {"metadata": {"name": "x", "namespace": ["a"]}}], {}, "namespace: is not text"),
        ([RUN, a_secret(metadata={"name": "x", "namespace": False})], {}, "namespace: is not text"),
        ([a_secret()], {}, "hold no EvalRun"),
        ([RUN, a_secret(data={"key": f"{KEY}!"})], {}, "under stringData"),
        ([RUN, a_secret(stringData={"key": [KEY]})], {}, "must map names to text"),
        ([RUN, a_secret(), a_secret(stringData={"key": KEY})], {}, "given twice"),
        ([RUN, {"apiVersion": "v1", "kind": "Pod"}], {}, "Apply it with kubectl"),
        ([RUN, {"name": "stray"}], {}, "has no kind"),
    ],
)
def test_what_cannot_be_one_run_is_refused(composed, documents, request_, message):
    with pytest.raises(ProctorError, match=message) as error:
        composed(*documents, **request_)
    assert KEY not in str(error.value)


def live(document, **spec):
    defaulted = EvalRunSpec.model_validate(document["spec"] | spec).to_json_data()
    return document | {"metadata": {"name": "nightly", "uid": "1"}, "spec": defaulted}


def test_defaults_and_later_edits_are_no_difference():
    edited = live(RUN, suspend=True, parallelism=9, budget={"usd": 5}, repairs=[{"name": "r", "action": "Retry"}])
    assert Change(RUN, edited).verb == "unchanged"


def test_the_order_of_the_variants_is_no_difference():
    wanted = RUN | {"spec": RUN["spec"] | {"variants": ["b", "a"]}}
    assert Change(wanted, live(RUN, variants=["a", "b"])).verb == "unchanged"
    assert Change(wanted, live(RUN, variants=["a", "c"])).differences == ["variants"]


def test_a_budget_is_changed_only_on_request_and_an_experiment_never():
    richer = Change(RUN | {"spec": RUN["spec"] | {"budget": {"usd": 9}}}, live(RUN, budget={"usd": 5}, suspend=True))
    assert "--overwrite" in richer.objection(overwrite=False)
    assert richer.objection(overwrite=True) is None
    assert richer.patch == {"metadata": {"uid": "1"}, "spec": {"budget": {"usd": 9}}}
    assert "another experiment" in Change(RUN, live(RUN, attemptsPerTask=1)).objection(overwrite=True)


def test_a_secret_is_compared_by_the_keys_given_and_never_quoted():
    stored = a_secret(data={"key": base64.b64encode(f"{KEY}\n".encode()).decode(), "other": "eA=="})
    assert Change(a_secret(stringData={"key": KEY}), stored).verb == "unchanged"
    objection = Change(a_secret(stringData={"key": f"{KEY}-2"}), stored).objection(overwrite=False)
    assert "differs in key." in objection
    assert KEY not in objection


@pytest.mark.parametrize(
    ("agent", "judge", "is_refused"), [("codex", "other", True), ("codex", "judge", False), ("nop", "other", False)]
)
def test_a_missing_judge_is_refused_unless_nothing_would_be_reviewed(agent, judge, is_refused):
    benchmark = {"name": "b", "source": {"s3": {"prefix": "tasks"}}, "review": {"agentVariant": "judge"}}
    spec = {"agent": {"name": agent}} | (
        {} if agent == "nop" else {"model": {"name": "vllm/big", "baseUrl": "http://m.test"}}
    )
    there = {
        "s": manifest("BenchmarkSuite", "s", {"benchmarks": [benchmark]}),
        "a": manifest("AgentVariant", "a", spec),
        judge: manifest("AgentVariant", judge, spec),
    }
    given = SimpleNamespace(run=RUN, find=lambda _, name: there.get(name), connection=SimpleNamespace(namespace="ns"))
    refusal = "Namespace ns has no AgentVariant judge, which is the suite's judge. Add its file with -f."
    assert applying._missing(given) == [refusal] * is_refused
