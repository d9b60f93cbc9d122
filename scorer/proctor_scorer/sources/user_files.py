"""Reads the suite file and the price file with which attempts are scored again."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, Field

from proctor_api.errors import ProctorError
from proctor_api.reading.documents import read_documents
from proctor_api.reading.loose_json import object_at, objects_at, text_at
from proctor_api.resources.model import HelperPrice
from proctor_api.resources.stray_keys import stray_keys, without_nulls
from proctor_api.resources.suite import BenchmarkSuiteSpec
from proctor_api.resources.validation import Spec
from proctor_api.resources.written import as_written
from proctor_api.wording import some_of

# Scoring fetches nothing, so a suite that is only for scoring need not say where its tasks are.
_NO_SOURCE = {"source": {"s3": {"prefix": "-"}}}


class PriceFile(Spec):
    prices: list[HelperPrice] = Field(min_length=1, max_length=1000)


def read_suite(path: Path) -> tuple[str, BenchmarkSuiteSpec]:
    """The name and the spec of the file's one BenchmarkSuite. Other objects may stand beside it."""
    documents = read_documents(Path(), str(path))
    objects = [item for document in documents for item in objects_at(document, "items") or [document]]
    suites = [item for item in objects if text_at(item, "kind") == "BenchmarkSuite"]
    if len(suites) != 1:
        raise ProctorError(f"{path} holds {len(suites)} objects of kind BenchmarkSuite. Give a file with exactly one.")
    if stray := stray_keys(suites[0], BenchmarkSuiteSpec):
        raise ProctorError("\n  ".join([f"Correct these fields of {path}:", *stray]))
    data = without_nulls(dict(object_at(suites[0], "spec")))
    if isinstance(data.get("benchmarks"), list):
        data["benchmarks"] = [_NO_SOURCE | item if isinstance(item, dict) else item for item in data["benchmarks"]]
    spec = _checked(BenchmarkSuiteSpec, data, path, "spec")
    if twice := _repeated(benchmark.name for benchmark in spec.benchmarks):
        raise ProctorError(f"{path}: spec.benchmarks has {twice} twice. Give each benchmark its own name.")
    return text_at(suites[0], "metadata", "name") or path.stem, spec


def read_prices(path: Path) -> list[HelperPrice]:
    documents = read_documents(Path(), str(path))
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise ProctorError(f"{path} is not a price file. Write one as `prices: [{{model: M, input: 3, output: 15}}]`.")
    prices = _checked(PriceFile, documents[0], path).prices
    if twice := _repeated(price.model.lower() for price in prices):
        raise ProctorError(f"{path}: prices has {twice} twice. Keep one price for each model.")
    return prices


def _checked[M: BaseModel](model: type[M], data: object, path: Path, root: str = "") -> M:
    problems: list[str] = []
    if (checked := as_written(model, data, root, problems)) is None:
        raise ProctorError("\n  ".join([f"Correct these fields of {path}:", *problems]))
    return checked


def _repeated(names: Iterable[str]) -> str:
    return some_of(name for name, count in Counter(names).items() if count > 1)
