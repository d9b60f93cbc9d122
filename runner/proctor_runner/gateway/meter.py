"""One route's accounts: prices each request, writes its line, and knows what has been spent."""

import hashlib
import logging
from pathlib import Path

from proctor_api.evidence.metering import Exchange, Failure
from proctor_api.plans.prices import PriceTable
from proctor_runner.gateway.estimate import Precedent, estimate

# A client that is refused for nothing can be refused a million times.
LOGGED_REFUSALS = 100

_log = logging.getLogger(__name__)


class Meter:
    def __init__(self, prices: PriceTable | None, own_model: str, log_path: Path | None) -> None:
        self._prices = prices
        self._own_model = own_model
        self._log_path = log_path
        self._refusals = dict.fromkeys((Failure.NOT_FORWARDED, Failure.CAP_REACHED), 0)
        self.lines: list[Exchange] = []
        self.precedents: dict[str | None, Precedent] = {}
        self.spent_usd = 0.0
        self.stand_in_usd = 0.0  # a part of spent_usd
        self.has_uncounted = False  # whether a request had neither a cost nor a stand-in
        self.write_error: OSError | None = None

    def record(self, line: Exchange, request: bytes = b"", characters: int = 0) -> None:
        if line.failure in self._refusals:
            self._refusals[line.failure] += 1
            if self._refusals[line.failure] > LOGGED_REFUSALS:
                return
        digest = hashlib.sha256(request).hexdigest()[:12] if request else None
        line = line.model_copy(update={"request_digest": digest}).priced(self._prices)
        cost = line.cost_usd
        if cost is None:
            cost = self._stand_in_cost(line, request, characters)
            self.stand_in_usd += cost or 0
            self.has_uncounted |= cost is None
        self.spent_usd += cost or 0
        # Side calls would be a poor guide to the conversation's next request.
        if line.tokens and not line.estimated and (line.offers_tools or not self._has_tools(line.requested_model)):
            self.precedents[line.requested_model] = Precedent(len(request), line.tokens, line.offers_tools)
        self.lines.append(line)
        self._append(line)

    def _has_tools(self, model: str | None) -> bool:
        return model in self.precedents and self.precedents[model].offers_tools

    def _stand_in_cost(self, line: Exchange, request: bytes, characters: int) -> float | None:
        """For the cap and the budget, which a model with no price or a reply with no counts must not get round."""
        if self._prices is None:
            return None
        tokens = line.tokens or estimate(None, characters, request, None)
        return self._prices.cost_of(tokens.model_copy(update={"long_cache_write": 0}), self._own_model)

    def _append(self, line: Exchange) -> None:
        if self._log_path is None:
            return
        try:
            self._log_path.parent.mkdir(parents=True, exist_ok=True)
            with self._log_path.open("ab") as file:
                file.write(line.to_line())
        except OSError as error:
            # The lines in memory still give the right totals, and a paid attempt is worth more than its log.
            _log.warning("Cannot write %s: %s", self._log_path, error)
            self.write_error = error
