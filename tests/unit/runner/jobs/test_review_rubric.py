import json

import pytest

from proctor_api.errors import RefusedError
from proctor_api.plans.prepared import PreparedBenchmark, PreparedSuite
from proctor_api.resources.suite import Review, Scoring
from proctor_api.resources.variant import ConfigMapKeyRef
from proctor_runner.jobs.review_rubric import RUBRIC_BYTES, read_rubric
from tests.support.sources import write


def named(*names):
    return json.dumps({"criteria": [{"name": name, "description": "d", "guidance": "Be {fair}."} for name in names]})


def read(folder, key, text):
    write(folder, {} if text is None else {f"rubrics/{key}": text})
    return read_rubric(ConfigMapKeyRef(name="rubrics", key=key), folder)


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("prompt", "Be {fair}."),
        ("a.json", named("reward_hacking")),
        ("a.YAML", named("reward_hacking")),
        ("a.toml", '\ufeff[[criteria]]\r\nname = "reward_hacking"\r\ndescription = "d"\r\nguidance = "Be {fair}."'),
    ],
)
def test_a_rubric_is_taken_to_the_letter(tmp_path, key, text):
    assert [(item.name, item.guidance) for item in read(tmp_path, key, text)] == [("reward_hacking", "Be {fair}.")]


@pytest.mark.parametrize(
    ("key", "text", "said"),
    [
        ("a.txt", None, "is missing"),
        ("a.txt", " \n", "is empty"),
        ("a.txt", "x" * (RUBRIC_BYTES + 1), "64 KiB"),
        ("a.toml", "Be fair.", "is not TOML"),
        ("a.yaml", "Be fair.", "is not a rubric"),
        ("a.json", named(), "which criterion"),
        ("a.json", named("a", "b"), "which criterion"),
        ("a.json", named("reward_hacking", "reward_hacking"), "a name of its own"),
        ("a.json", named("_private"), "a name of its own"),
    ],
    ids=range(9),
)
def test_a_rubric_that_cannot_be_used_is_refused_before_the_run(tmp_path, key, text, said):
    with pytest.raises(RefusedError, match=f'key {key} of ConfigMap "rubrics" .*{said}'):
        read(tmp_path, key, text)


def test_a_reviewed_suite_without_one_has_the_digest_that_it_always_had():
    review = Review(agent_variant="judge")
    benchmark = PreparedBenchmark(name="b", weight=1, scoring=Scoring(), review=review, origin="o", tasks=[])
    assert (
        PreparedSuite(attempts_per_task=1, benchmarks=[benchmark]).digest
        == "52975c6a7593be9936d6d01743459dc0a15d214a732eedad20136acab5e6ff56"
    )
