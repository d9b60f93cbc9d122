from dataclasses import replace

from proctor_api.ledger.records import Timing, Usage
from proctor_api.results.figures import Estimate
from proctor_scorer.report.finding import opening_of
from proctor_scorer.scoring.leaderboard import score
from tests.support.builders import a_benchmark, a_plan
from tests.unit.scorer.samples import variants_of


def variants(**passes):
    """Of 40 tasks. Each variant's agent has its name."""
    plan = a_plan([a_benchmark(tasks=[str(number) for number in range(40)])], variants=list(passes))
    seen = {"usage": Usage(cost_usd=2), "timing": Timing(provider_wait_seconds=1.5)}
    made = variants_of(plan, lambda at: {"reward": int(int(at.task) < passes[at.variant]), **seen})
    return [replace(variant, agent=variant.name) for variant in made]


def test_a_lead_is_told_with_its_size_and_cost_and_the_solution_is_no_rival():
    opening = opening_of(score(variants(oracle=40, good=30, poor=10)))
    assert opening.headline == "good leads with 75.0%, 50.0 points ahead of poor."
    assert opening.support[0].startswith("On 40 tasks, that is more than chance.")
    assert opening.support[1:] == [
        "An attempt costs $2.00 with good and $2.00 with poor.",
        "As a check of the tasks, the known solution (oracle) scores 100.0%.",
    ]
    assert opening.doubts == []
    assert "waited 180.0 s in all for a provider" in opening.background[0]


def test_the_only_publishable_variant_is_not_called_the_leader():
    good, poor = variants(good=30, poor=10)
    results = score([replace(good, objections=["It had twice the time."]), poor])
    assert [(row.rank, row.publishable) for row in results.variants] == [(None, True), (None, False)]
    opening = opening_of(results)
    assert opening.headline == "No variant is ranked, because only poor is publishable."
    assert opening.doubts == ["good (75.0%) is not publishable, that is, not fit to quote. It had twice the time."]


def test_a_leader_that_an_unranked_variant_outscored_leads_only_the_ranked():
    best, *rest = variants(best=40, good=30, poor=10)
    opening = opening_of(score([replace(best, objections=["It had twice the time."]), *rest]))
    assert opening.headline.startswith("good leads the ranked variants with 75.0%")


def test_a_tie_of_three_is_not_told_as_one_of_two():
    opening = opening_of(score(variants(one=21, two=20, three=19)))
    assert opening.support[0].endswith("Nor can the data tell the first from three.")


def test_a_stopped_variant_is_called_an_estimate():
    results = score(variants(good=30))
    (row,) = results.variants
    stopped = row.model_copy(update={"index": Estimate(), "estimate": row.index, "publishable": False})
    opening = opening_of(results.model_copy(update={"variants": [stopped]}))
    assert "est. 75.0%" in opening.headline
    assert opening.background[0] == "Stopped early, and so only estimated from part of the suite: good."
