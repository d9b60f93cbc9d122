"""The agent that is a user's shell command."""

import json
import shlex
import uuid
from typing import Any, override

from proctor_api.mount_paths import BUSYBOX, KIT_FOLDER
from proctor_runner.agents.files import STAGING_FOLDER, upload_text
from proctor_runner.harbor.agents import (
    Agent,
    AgentCapabilities,
    AgentContext,
    BaseAgent,
    BaseEnvironment,
    NonZeroAgentExitCodeError,
    Step,
    Trajectory,
)

OUTPUT_FILE = "command.txt"
STAND_IN_NOTE = "Written by Proctor, as the command left none."
_QUOTED_BYTES = 2000
_TRAJECTORY_BYTES = 64 << 10


class CommandAgent(BaseAgent):
    # It passes both on. Whether the command uses them is up to the command.
    capabilities = AgentCapabilities(atif=True, mcp_servers=True, skills=True)

    def __init__(self, *args: Any, command: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._command = command
        self._instruction: str | None = None

    @staticmethod
    @override
    def name() -> str:
        return "command"

    @override
    def version(self) -> str:
        return "1"

    @override
    async def setup(self, environment: BaseEnvironment) -> None:
        await upload_text(environment, self._command + "\n", f"{STAGING_FOLDER}/command.sh")
        if self.mcp_servers:
            servers = [server.model_dump(mode="json", exclude_none=True) for server in self.mcp_servers]
            await upload_text(environment, json.dumps(servers), f"{STAGING_FOLDER}/mcp-servers.json")

    @override
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        self._instruction = instruction
        env = {
            "PROCTOR_INSTRUCTION_FILE": f"{STAGING_FOLDER}/instruction.md",
            "PROCTOR_MODEL": (self.model_name or "").partition("/")[2],
            "PROCTOR_MCP_SERVERS_FILE": f"{STAGING_FOLDER}/mcp-servers.json" if self.mcp_servers else "",
            "PROCTOR_SKILLS_DIR": self.skills_dir or "",
        }
        await upload_text(environment, instruction, env["PROCTOR_INSTRUCTION_FILE"])
        output = shlex.quote(str(self.environment_logs_dir / OUTPUT_FILE))
        result = await environment.exec(
            # The kit comes last on the PATH, so that it cannot shadow the task's own programs.
            command=f'(PATH="$PATH:{KIT_FOLDER}/bin"; . {STAGING_FOLDER}/command.sh)'
            f' <"$PROCTOR_INSTRUCTION_FILE" >{output} 2>&1'
            f" || {{ code=$?; {BUSYBOX} tail -c {_QUOTED_BYTES} {output}; exit $code; }}",
            env={name: value for name, value in env.items() if value},
        )
        if result.return_code:
            said = f"{result.stdout or ''}{result.stderr or ''}".strip()
            raise NonZeroAgentExitCodeError(f"The command exited with {result.return_code}. {said}".strip())

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        path = self.logs_dir / "trajectory.json"
        if self._instruction is None or path.exists(follow_symlinks=False):
            return
        trajectory = Trajectory(
            session_id=self.session_id or str(uuid.uuid4()),
            agent=Agent(name=self.name(), version=self.version(), model_name=self.model_name),
            notes=f"{STAND_IN_NOTE} The second step is the end of {OUTPUT_FILE}.",
            steps=[
                Step(step_id=1, source="user", message=self._instruction),
                Step(step_id=2, source="agent", message=self._end_of_output()),
            ],
        )
        path.write_text(json.dumps(trajectory.to_json_dict(), indent=2))

    def _end_of_output(self) -> str:
        path = self.logs_dir / OUTPUT_FILE
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _TRAJECTORY_BYTES))
            return file.read().decode(errors="replace")
