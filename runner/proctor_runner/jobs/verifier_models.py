"""Checks that a benchmark's judge answers, and freezes its prices."""

import asyncio
import os
from datetime import UTC, datetime
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_api.plans.prices import PriceTable
from proctor_api.resources.model import ModelSpec
from proctor_api.resources.suite import BenchmarkSuiteSpec


def check_judges(spec: BenchmarkSuiteSpec, secrets: Path, problems: list[str]) -> dict[str, PriceTable]:
    """Returns the prices, by the name of each benchmark that has a judge."""
    prices = {}
    for index, benchmark in enumerate(spec.benchmarks):
        if model := benchmark.verifier and benchmark.verifier.model:
            # Imported late, since most suites have no judge and the price list is slow to load.
            from proctor_runner.gateway.price_list import freeze_prices

            prices[benchmark.name] = freeze_prices(model, datetime.now(UTC))
            if problem := _problem(model, secrets):
                problems.append(f"spec.benchmarks[{index}].verifier.model: {problem}")
    return prices


def _problem(model: ModelSpec, secrets: Path) -> str | None:
    from proctor_runner.gateway.probe import check_model
    from proctor_runner.gateway.upstream import Network

    try:
        verdict = asyncio.run(check_model(model, Network.from_env(os.environ), secrets))
    except ProctorError as error:
        return str(error)
    if verdict and verdict.kind == "Provider":
        return f"{verdict.message} Wait: it will be asked again."
    return verdict.message if verdict else None
