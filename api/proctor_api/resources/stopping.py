"""The question that a run may stop at, and its answer."""

from enum import StrEnum

from pydantic import Field

from proctor_api.base import Model
from proctor_api.resources.validation import Rule, Spec

DEFAULT_MARGIN_POINTS = 2


class Question(StrEnum):
    BEST = "Best"
    INDEX = "Index"
    GATES = "Gates"


class StopWhen(Spec):
    question: Question = Field(
        description="Best asks which variant is best, to within the margin. Index asks for each variant's index, to "
        "within the margin. Gates asks for the verdict of spec.gates."
    )
    margin_points: float | None = Field(
        default=None,
        ge=0.1,
        le=50,
        description=f"In points of the index, of which there are 100. For Best it is {DEFAULT_MARGIN_POINTS} if left "
        "out.",
    )

    rules = (
        Rule(
            "self.question != 'Index' || has(self.marginPoints)",
            "the question Index needs a margin: give marginPoints, such as 5",
            lambda stop: stop.question != Question.INDEX or stop.margin_points is not None,
        ),
        Rule(
            "self.question != 'Gates' || !has(self.marginPoints)",
            "the question Gates has no margin: remove marginPoints, and see gates.regression.tolerance",
            lambda stop: stop.question != Question.GATES or stop.margin_points is None,
        ),
    )

    @property
    def points(self) -> float:
        return self.margin_points or DEFAULT_MARGIN_POINTS


STOPPING_RULES = (
    Rule(
        "!has(self.stopWhen) || self.stopWhen.question != 'Best' || size(self.variants) > 1",
        "which variant is best cannot be asked of one variant: add another, or ask the question Index",
        lambda run: not (run.stop_when and run.stop_when.question == Question.BEST) or len(run.variants) > 1,
    ),
    Rule(
        "!has(self.stopWhen) || self.stopWhen.question != 'Gates' || has(self.gates)",
        "the question Gates needs gates: add them, or ask another question",
        lambda run: not (run.stop_when and run.stop_when.question == Question.GATES) or run.gates is not None,
    ),
    Rule(
        "!has(self.stopWhen) || self.stopWhen.question == 'Gates' || !has(self.gates)",
        "this question would stop variants before their gates can be judged: ask the question Gates, or remove gates",
        lambda run: not (run.stop_when and run.gates) or run.stop_when.question == Question.GATES,
    ),
)


class Answer(Model):
    question: Question = Field(description="As in spec.stopWhen.")
    answered: bool = Field(description="Whether the attempts answer it.")
    message: str = Field(description="The answer, its confidence and the saving, in words.")
    best: str | None = Field(default=None, description="The variant that answers the question Best.")
    margin_points: float | None = Field(default=None, description="The margin to within which the answer holds.")
    confidence: float | None = Field(
        default=None, description="How surely the whole run would give this answer. It is 1 if the whole run was made."
    )
    attempts_in_full: int = Field(description="The attempts of the whole run.")
    attempts_saved: int = Field(description="Those of them that were not needed.")
    usd_saved: float | None = Field(
        default=None, description="What they would have cost, at each variant's mean. Missing if a cost is not known."
    )
