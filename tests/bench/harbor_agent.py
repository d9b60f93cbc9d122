"""Harbor's Claude Code, installed from the npm registry that NPM_CONFIG_REGISTRY names."""

import os

from harbor.agents.installed.claude_code import ClaudeCode


class ClaudeCodeFromNpm(ClaudeCode):
    async def install(self, environment):
        """Harbor uses npm only on Alpine. Elsewhere it downloads from Anthropic, which the cluster cannot reach."""
        command = f"npm install -g --no-audit @anthropic-ai/claude-code@{self.version()} && claude --version"
        await self.exec_as_agent(environment, command, env={"NPM_CONFIG_REGISTRY": os.environ["NPM_CONFIG_REGISTRY"]})
