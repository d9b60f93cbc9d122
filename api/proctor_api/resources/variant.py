"""AgentVariant: an agent with everything that can change its behaviour."""

from pydantic import Field

from proctor_api.resources.rules import Rule, Spec
from proctor_api.resources.status import Status

BUILT_IN_AGENTS = ("oracle", "nop", "command")


class Agent(Spec):
    name: str = Field(
        min_length=1,
        max_length=63,
        description="oracle runs the task's solution, nop does nothing, and command runs your own shell command.",
    )
    command: str | None = Field(
        default=None,
        min_length=1,
        max_length=65536,
        description="For the command agent: a shell command. It gets the instruction on its standard input, "
        "and in the file that $PROCTOR_INSTRUCTION_FILE names.",
    )

    rules = (
        Rule(
            "(self.name == 'command') == has(self.command)",
            "give command when name is 'command', and only then",
            lambda agent: (agent.name == "command") == (agent.command is not None),
        ),
    )


class AgentVariantSpec(Spec):
    agent: Agent = Field(description="The program that attempts the tasks.")
    env: dict[str, str] = Field(
        default_factory=dict,
        max_length=100,
        description="Environment variables for the agent. They are stored with the results: put no secret here.",
    )


class AgentVariantStatus(Status):
    digest: str | None = Field(default=None, description="Identifies all that can change the variant's behaviour.")
