import pytest
import yaml

from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.variant import AgentVariantSpec
from proctor_runner.agents.config import check_agent
from proctor_runner.kits.recipes import RECIPES
from tests.support.paths import ROOT

EXAMPLES = sorted((ROOT / "examples/variants").glob("*.yaml"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_is_valid_and_its_adapter_takes_it(path):
    documents = list(yaml.safe_load_all(path.read_text()))
    (variant,) = [document for document in documents if document["kind"] == "AgentVariant"]
    spec = AgentVariantSpec.model_validate(variant["spec"])
    assert spec.config_map_names() == [other["metadata"]["name"] for other in documents if other is not variant]
    # The others need the real LiteLLM.
    if spec.agent.name in (*RECIPES, "command"):
        check_agent(PlannedVariant.of(variant["metadata"]["name"], spec))
