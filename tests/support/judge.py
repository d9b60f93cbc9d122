"""A scripted provider that answers each request by what it asks."""

import json
from dataclasses import replace

from scripted.provider import ScriptedProvider


def rating(is_met):
    return json.dumps({"ratings": [{"status": "YES" if is_met else "NO"}]})


class ScriptedJudge(ScriptedProvider):
    """`answer` turns the text of a request's last message into that of the reply."""

    def __init__(self, answer, **options):
        super().__init__(**options)
        self._reply_to = answer

    def script_for(self, body):
        return replace(self.script, side_text=self._reply_to(body["messages"][-1]["content"]))
