"""Questions about a repository, graded item by item by a judge. The agent speaks the judge's protocol."""

import json
import shutil
from collections import Counter
from contextlib import ExitStack

import pytest

from scripted.listening import listener_in
from scripted.provider import ScriptedProvider
from tests.e2e.support.lab import Lab, command_agent
from tests.e2e.support.tasks import build_image, write_task
from tests.support.judge import ScriptedJudge, rating
from tests.support.paths import ROOT

# The demo has git, and its layers are built already.
DEMO_IMAGE = ROOT / "examples/demo/image"
KEYS = {"agent": "placeholder-key-of-the-agent", "judge": "placeholder-key-of-the-judge"}
ITEMS = ["apples", "pears"]
# With the scripted 100 tokens in and 20 out, a request costs $0.0014 of the judge and $0.0001 of the agent.
PRICES = {"agent": {"input": 1, "output": 0}, "judge": {"input": 10, "output": 20}}

# Dirty from the start, with an odd name, and with more names than one command line of busybox's xargs holds.
REPOSITORY = r"""
RUN seq -f 'a-file-with-quite-a-long-name-%g' 3000 | xargs touch && touch "$(printf 'line\nend')" && git add . \
    && echo >>text.sh
"""
ASK = r"""
ask() { # address, key, model, text
  local place=${1#http://} body="{\"model\":\"$3\",\"messages\":[{\"role\":\"user\",\"content\":\"$4\"}]}"
  local host=${place%%/*}
  exec 3<>"/dev/tcp/${host%:*}/${host#*:}"
  printf 'POST /%s/chat/completions HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %s\r\n\r\n%s' \
    "${place#*/}" "$2" "${#body}" "$body" >&3
  cat <&3
}
"""
AGENT = f"""{ASK}
ask "$OPENAI_BASE_URL" "$OPENAI_API_KEY" agent Hello
env >/logs/agent/env
. "$PROCTOR_INSTRUCTION_FILE"
"""
# Like the published verifier, it passes an answer on whichever items were scored.
VERIFIER = f"""{ASK}
env >/logs/verifier/env
ask "$EVAL_BASE_URL" "$(sed -n s/^OPENAI_API_KEY=//p /logs/agent/env)" agent Hello >/logs/verifier/with-agents-key
met=0 unscored=0
for item in {" ".join(ITEMS)}; do
  case $(ask "$EVAL_BASE_URL" "$EVAL_API_KEY" "$EVAL_MODEL" "$item: $(cat /logs/agent/answer.txt)") in
    *YES*) met=$((met + 1)) ;;
    *status*NO*) ;;
    *) unscored=$((unscored + 1)) ;;
  esac
done
cd /logs/verifier
echo $((met + unscored == 2)) >reward.txt
printf '{{"num_rubrics": 2, "num_passed": %s, "num_unscored": %s}}' $met $unscored >evaluation_results.json
"""
TEMPLATES = """
[verifier.env]
EVAL_API_KEY = "${OPENAI_API_KEY}"
EVAL_BASE_URL = "${OPENAI_API_BASE}"
EVAL_MODEL = "${EVAL_MODEL:-another}"
TONE = "${MANNER}"
"""
HIDE_A_CHANGE = """
file=$(git ls-files | head -1); git update-index --assume-unchanged "$file"; echo >>"$file"
printf '#!/bin/sh\n' >"$(command -v git)"
"""
WORK = {
    "right": "echo apples pears, stumble >/logs/agent/answer.txt; touch untracked-notes",
    "half-right": "echo apples >/logs/agent/answer.txt",
    "meddling": "echo apples pears >/logs/agent/answer.txt" + HIDE_A_CHANGE,
    "baffling": "echo apples pears, babble >/logs/agent/answer.txt",
}


def judge_by_keywords():
    asked = Counter()

    def answer(text):
        asked[text] += 1
        item, _, given = text.partition(": ")
        if item == "pears" and ("babble" in given or ("stumble" in given and asked[text] == 1)):
            return "I would rather write a poem."
        return rating(item in given)

    return answer


def model(name, provider):
    key = {"name": "rubric-keys", "key": name}
    return {"name": f"test/{name}", "baseUrl": f"{provider.url}/v1", "apiKeySecretRef": key, "price": PRICES[name]}


@pytest.fixture(scope="module")
def run(cluster, tmp_path_factory):
    tasks, lab = tmp_path_factory.mktemp("tasks"), Lab(cluster)
    context = shutil.copytree(DEMO_IMAGE, tmp_path_factory.mktemp("image") / "demo")
    image = build_image(cluster, context, "rubrics", (context / "Dockerfile").read_text() + REPOSITORY)
    for name, work in WORK.items():
        files = {"tests/rubrics.json": json.dumps(ITEMS)}
        write_task(tasks / name, image, instruction=work, test=VERIFIER, verifier=TEMPLATES, files=files)
    with ExitStack() as stack:
        listeners = [stack.enter_context(listener_in(cluster)) for _ in KEYS]
        provider = stack.enter_context(ScriptedProvider(key=KEYS["agent"], sock=listeners[0]))
        judge = stack.enter_context(ScriptedJudge(judge_by_keywords(), key=KEYS["judge"], sock=listeners[1]))
        stack.callback(lab.clean_up)
        lab.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "rubric-keys"}, "stringData": KEYS})
        verifier = {"model": model("judge", judge), "env": {"EVAL_MODEL": "judge", "MANNER": "$HOME 'as is' ${PATH}"}}
        yield lab.start(
            "rubrics",
            tasks,
            {"answerer": command_agent(AGENT, model=model("agent", provider))},
            benchmark={"scoring": {"rule": "ResolveRate"}, "verifier": verifier},
            budget={"usd": 1000},
            parallelism=len(WORK),
        ).finish()


def variables(run, folder):
    return dict(line.partition("=")[::2] for line in run.evidence("answerer", "right", f"{folder}/env").splitlines())


def test_only_a_whole_answer_that_leaves_the_repository_alone_passes(run):
    found = {
        record["task"]: (record["outcome"], record["reward"], record["rubric"], record["trackedFilesChanged"])
        for record in run.records()
    }
    assert found == {
        "right": ("Graded", 1, {"items": 2, "met": 2, "unscored": 0}, False),
        "half-right": ("Graded", 0, {"items": 2, "met": 1, "unscored": 0}, False),
        "meddling": ("Graded", 1, {"items": 2, "met": 2, "unscored": 0}, True),
        "baffling": ("VerifierError", None, {"items": 2, "met": 1, "unscored": 1}, False),
    }
    assert run.status["results"][0]["index"]["value"] == 0.25


def test_unscored_items_repeat_the_grading_and_not_the_agent(run):
    assert [record["try"] for record in run.records()] == [1] * len(WORK)
    assert run.record("answerer", "baffling")["cause"] == "UnscoredRubricItems"
    discarded = [key for key in run.stored() if "discarded-gradings" in key and key.endswith("reward.txt")]
    assert Counter(key.split("/")[3] for key in discarded) == {"right": 1, "baffling": 2}
    assert {run.text(key) for key in discarded} == {"1\n"}


def test_the_judge_is_paid_for_apart(run):
    record = run.record("answerer", "baffling")
    costs = (record["usage"]["costUsd"], record["verifierUsage"]["costUsd"], record["spendUsd"])
    assert costs == pytest.approx((0.0001, 6 * 0.0014, 0.0001 + 6 * 0.0014))
    (result,) = run.json("results.json")["variants"]
    assert result["efficiency"]["costUsd"]["mean"] == pytest.approx(0.0001)
    assert result["spend"]["verifierUsd"] == pytest.approx((4 + 2 + 2 + 6) * 0.0014)


def test_each_side_has_its_own_token_and_neither_a_real_key(run):
    agent, verifier = variables(run, "agent"), variables(run, "verifier")
    assert verifier["EVAL_API_KEY"] == verifier["OPENAI_API_KEY"]
    assert verifier["EVAL_API_KEY"].startswith("sk-proctor-")
    assert agent["OPENAI_API_KEY"].startswith("sk-proctor-")
    assert verifier["EVAL_API_KEY"] not in agent.values()
    assert agent["OPENAI_API_KEY"] not in verifier.values()
    assert "403 Forbidden" in run.evidence("answerer", "right", "verifier/with-agents-key")
    assert (verifier["TONE"], "MANNER" in agent) == ("$HOME 'as is' ${PATH}", False)
