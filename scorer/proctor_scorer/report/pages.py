"""A report's pages. Each is made only when it is asked for, so that a report of any size fits in memory."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from proctor_api.base import digest_of
from proctor_api.errors import shorten
from proctor_api.results.document import Results
from proctor_api.results.sources import Source
from proctor_api.results.unfinished import awaited_in, so_far, unfinished_in
from proctor_api.results.variants import VariantResult
from proctor_scorer.attempts import Variant
from proctor_scorer.report import addresses, attempts, causes, grid, listings, method
from proctor_scorer.report.drawing import charts, tokens, trend
from proctor_scorer.report.finding import opening_of, verdict_on
from proctor_scorer.report.history import History
from proctor_scorer.report.rendering import render, renderer_digest
from proctor_scorer.report.trials import Folder, read_trial
from proctor_scorer.scoring.scores import Scored
from proctor_scorer.tables import answers, ranking, trust

_TITLE_LIMIT = 120
_NAMES_IN_A_TITLE = 3
# The failures whose verifiers' output is read to group them. The variants share the first, and each gets the second.
_FAILURES_READ, _LEAST_FAILURES_READ = 3_000, 50
_NEIGHBOURS = 9  # the attempts at the same task, each way, that an attempt's page links to
# Of the sections that `proctor score` prints, those that the first page shows in its own way.
_SHOWN_OTHERWISE = (
    "Answer",
    "Index",
    "Not publishable, so not ranked",
    "Not like for like",
    "Notes",
    "Discarded tries",
)


class Page(NamedTuple):
    path: str
    make: Callable[[], bytes]
    inputs: str = ""  # a digest of all that it is made from, but for evidence that never changes


class Report:
    def __init__(
        self,
        variants: Sequence[Variant],
        results: Results,
        history: History | None = None,
        *,
        is_followed: bool = False,
    ) -> None:
        self._is_followed = is_followed
        self._results = so_far(results)
        self._awaited = awaited_in(results)
        self._history = history or History()
        self._variants = {variant.name: variant for variant in variants}
        self._scored = [Scored(self._variants[row.name]) for row in results.variants]
        self._rows = grid.rows_of(self._scored)
        self._choices = {"looks": grid.looks_in(self._rows), "causes": grid.causes_in(self._rows)}
        self._grids = list(grid.in_pages(self._rows))
        self._title = _title(results.sources)
        self.attempt_count = sum(len(variant.attempts) for variant in variants)

    def paths(self) -> Iterator[str]:
        """Of all pages but the first."""
        yield from (page.path for page in self.summary_pages())
        yield from (mark.page for row in self._rows for cell in row.cells for mark in cell)

    def first_page(self, unwritten: int = 0) -> bytes:
        """`unwritten` counts the attempts whose pages are missing or out of date."""
        results, rows = self._results, self._results.variants
        mixes = {name: tokens.mix_of(variant) for name, variant in self._variants.items()}
        measures = {
            charts.COST: {row.name: row.efficiency.cost_usd for row in rows},
            charts.TIME: {row.name: row.efficiency.agent_seconds for row in rows},
            charts.TOKENS: {name: mix.total for name, mix in mixes.items()},
        }
        reviews = trust.review_sections(results)
        calibration = [*trust.calibration_sections(results), *trust.suite_check_sections(results)]
        groupings = [*answers.stop_sections(results), *answers.sweep_sections(results)]
        shown = {*_SHOWN_OTHERWISE, *(section.title for section in (*reviews, *calibration, *groupings))}
        # They count what is unfinished among the failures.
        figures = [] if self._awaited else ranking.sections_of(results)
        runs = [source.run for source in results.sources if source.run]
        return render(
            "overview.html",
            **self._grid_values(1),
            runs=[(run, method.facts_of_run(run)) for run in runs],
            opening=opening_of(results),
            unfinished=unfinished_in(results).total(),
            awaited=self._awaited,
            groupings=groupings,
            reasons=ranking.grouped(rows, lambda row: row.unpublishable_reasons),
            attempt_count=self.attempt_count,
            unwritten=unwritten,
            is_followed=self._is_followed,
            by_cause=[(row, causes.by_cause(self._marks(column))) for column, row in enumerate(rows)],
            history=self._history,
            benchmarks=list(dict.fromkeys(item.name for row in rows for item in row.benchmarks)),
            measures=measures,
            scatters=[charts.scatter(rows, measure, means) for measure, means in measures.items()],
            mixes=mixes,
            trends=trend.trends_of(self._history.observations or trend.observations_in(results)),
            reviews=reviews,
            calibration=calibration,
            figures=[section for section in figures if section.title not in shown],
            method=method.facts_of_results(results, list(self._variants.values())),
        )

    def summary_pages(self) -> Iterator[Page]:
        """The listing of attempts, the page of pairs, the rest of the grid, and each variant's page."""
        yield Page(addresses.LISTING, partial(listings.attempts_script, self._results, self._grids))
        if self._results.differences:
            yield Page(addresses.PAIR_PAGE, self._pair_page)
        for number in range(2, len(self._grids) + 1):
            yield Page(addresses.grid_page(number), partial(render, "tasks.html", **self._grid_values(number)))
        for column, row in enumerate(self._results.variants):
            yield Page(addresses.variant_page(row.name), partial(self._variant_page, column, row))

    def attempt_pages(self) -> Iterator[Page]:
        for number, rows in enumerate(self._grids, 1):
            for task, cell in ((row.number, cell) for row in rows for cell in row.cells):
                siblings = [(mark.page, mark.position, mark.look, mark.label) for mark in cell]
                for index, mark in enumerate(cell):
                    values: dict[str, object] = {
                        "title": self._title,
                        "mark": mark,
                        "siblings": siblings[max(0, index - _NEIGHBOURS) : index + 1 + _NEIGHBOURS],
                        "back": f"{addresses.grid_page(number)}#task-{task}",
                    }
                    make = partial(self._attempt_page, mark, values)
                    yield Page(mark.page, make, digest_of([renderer_digest(), repr(values)])[:16])

    def _grid_values(self, number: int) -> dict[str, object]:
        values = {"title": self._title, "results": self._results, "grids": self._grids, "grid_number": number}
        return {**values, **self._choices}

    def _marks(self, column: int) -> list[grid.Mark]:
        return [mark for task in self._rows for mark in task.cells[column]]

    def _pair_page(self) -> bytes:
        pairs = listings.pairs_of(self._results, self._scored, self._rows)
        return render("pair.html", title=self._title, results=self._results, pairs=pairs)

    def _variant_page(self, column: int, row: VariantResult) -> bytes:
        marks, limit = self._marks(column), max(_LEAST_FAILURES_READ, _FAILURES_READ // len(self._scored))
        doubted = {other.name for other in self._results.variants if not other.publishable}
        return render(
            "variant.html",
            awaited=self._awaited,
            title=self._title,
            row=row,
            differences=[
                (pair.baseline if pair.variant == row.name else pair.variant, verdict_on(pair, doubted, self._awaited))
                for pair in self._results.differences
                if row.name in (pair.variant, pair.baseline) and pair.tasks
            ],
            groups=causes.by_cause(marks),
            tests=causes.by_failing_test(self._variants[row.name], marks, limit),
            settings=json.dumps(row.settings, indent=2, ensure_ascii=False),
        )

    def _attempt_page(self, mark: grid.Mark, values: dict[str, object]) -> bytes:
        variant, attempt = self._variants[mark.variant], mark.attempt
        folder = Folder(variant, attempt.deciding.location)
        trial = read_trial(folder, variant.agent, attempt.deciding.seen.rubric is not None)
        regraded = attempts.regraded_output(variant, attempt)
        return render(
            "attempt.html",
            why=causes.why(mark, trial, regraded),
            **values,
            figures=attempts.figures_of(mark),
            warnings=attempts.warnings_of(attempt),
            facts=attempts.facts_of_attempt(mark, folder),
            record=attempts.facts_of_record(variant, mark, folder),
            annotations=attempts.facts_of_annotations(attempt),
            events=attempts.events_of(variant, attempt),
            regraded=regraded,
            trial=trial,
        )


def _title(sources: Sequence[Source]) -> str:
    """The name of the run, or of the folder that holds the jobs."""
    names = sorted({source.run.id.name if source.run else source.name.partition("/")[0] for source in sources})
    if len(sources) == 1 and not sources[0].run:
        names = [sources[0].name]
    is_brief = len(names) <= _NAMES_IN_A_TITLE and all(names)
    return shorten(", ".join(names), _TITLE_LIMIT) if is_brief else f"Results of {len(sources):,} sources"
