"""A job: read a table through, learn its model, and write what is made of each chunk.

Every row is read and checked before any training, and again as the outputs are written.
"""

import ctypes
import platform
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from tabdae.cli import loading
from tabdae.cli.options import Modelling, Reading, Streaming
from tabdae.cli.terminal import progress
from tabdae.cli.unknown_labels import UnknownLabels
from tabdae.imputer.warning import UnfilledWarning, UnseenLabelWarning, ignoring
from tabdae.table.files import Table
from tabdae.table.files.chunks import Source, Spread, T, here
from tabdae.table.files.code_pages import check_convertible
from tabdae.table.files.formats import FORMATS, Content, format_of
from tabdae.table.files.output import writing
from tabdae.table.files.output_checks import check_holds
from tabdae.table.files.read_summary import ReadSummary
from tabdae.table.files.source import open_source
from tabdae.table.sample import Sample, Sampler

if TYPE_CHECKING:
    from tabdae.imputer.estimator import Imputer
    from tabdae.imputer.fitted import Learned
    from tabdae.imputer.stretches import Stretches


_THREADS = 2  # each holds a chunk, and more would pass a gibibyte
_UNMERGED = 10  # chunks' samples, since a merge goes through all the rows drawn so far


@dataclass(frozen=True)
class Done:
    """A chunk's content for each output, and the cells filled in each of its columns."""

    contents: Sequence[Content]
    filled: Mapping[str, int] = field(default_factory=dict)


class Work(Protocol):
    """Makes of each chunk a content for each of its `paths`."""

    @property
    def paths(self) -> Sequence[str]: ...

    def __call__(self, table: Table) -> Done: ...


@dataclass(frozen=True)
class Job:
    """A table that has been read through, and its model. A saved model needs no `sample`."""

    source: Source
    read_summary: ReadSummary
    sample: Sample | None
    make_imputer: Callable[[], "Imputer"]

    @cached_property
    def imputer(self) -> "Imputer":
        """Made only when it is needed, because that loads torch."""
        return self.make_imputer()

    @property
    def columns(self) -> dict[str, Any]:
        return loading.modelled(self.imputer, self.read_summary)

    def check_holds(self, path: str) -> None:
        if format_of(path).name != self.read_summary.format:
            check_holds(path, self.read_summary.rows)
            check_convertible(self.read_summary.assumed)

    def learn(self, one_off: bool = False) -> "Learned | None":
        """Fit the imputer, unless it is a saved model, and give the rows that it learned from."""
        from tabdae.imputer.estimator import learn

        if self.sample is None:
            return None
        with progress("Learning") as advance:
            learned = learn(self.imputer, self.sample, advance, one_off)
        if platform.libc_ver()[0] == "glibc":  # which keeps freed memory from the other threads
            ctypes.CDLL(None).malloc_trim(0)
        return learned

    def stretches(self, learned: "Learned | None") -> "Stretches | None":
        """How a table that is longer than the rows that were `learned` finds related rows."""
        from tabdae.imputer.stretches import Stretches

        if learned is None:
            return None
        return Stretches.of(self.imputer.fitted_, learned, self.read_summary.rows)

    def write(
        self, label: str, *works: Work, heavy: bool = False
    ) -> tuple[Counter[str], UnknownLabels]:
        """Write what each work makes of the table; give the cells filled, and the unknown labels.

        Each work has a pass of its own, so neither memory nor open files grow with their number.
        Works that follow each other and have the same paths write one below another.
        If they are `heavy` on memory, the cores share one chunk at a time.
        """
        filled, unknown, rows = Counter[str](), UnknownLabels(), 0
        told = [partial(_work, w, self.columns if w is works[0] else {}) for w in works]
        # The first path is replaced last: it may be the input, which must outlive any failure.
        with ExitStack() as pending, progress(label) as advance:
            passes = pending.enter_context(closing(self._passes(told, 1 if heavy else _THREADS)))
            for paths, results in groupby(passes, lambda result: works[result[0]].paths):
                with writing(paths, pending) as add:
                    for _, (done, count, odd) in results:
                        add(*done.contents)
                        filled.update(done.filled)
                        unknown, rows = unknown.merged(odd), rows + count
                        advance(rows / self.read_summary.rows / len(works))
        return filled, unknown

    def _passes(
        self, works: Sequence[Callable[[Table], T]], threads: int
    ) -> Generator[tuple[int, T], None, None]:
        """As the source's, but chunks that are read on this machine share its cores."""
        from tabdae.dae.cores import on_cores

        if self.source.spread is not here or not FORMATS[self.read_summary.format].in_parts:
            yield from self.source.passes(works)
            return
        chunks = self.source.passes([lambda table: table] * len(works))
        # Filters are shared, so a thread that drops its own would let another's warnings through.
        with ignoring(UnfilledWarning), ignoring(UnseenLabelWarning):
            yield from on_cores(lambda at: (at[0], works[at[0]](at[1])), chunks, threads)


@contextmanager
def prepared(
    path: str,
    reading: Reading,
    modelling: Modelling,
    streaming: Streaming,
    model: Path | None = None,
) -> Iterator[Job]:
    """The table at `path`, with the saved `model` or a new imputer."""
    saved = loading.load(model, reading, modelling) if model else None
    options, size = loading.read_options(reading, saved), streaming.chunk_bytes
    with _workers(streaming.scheduler) as spread, ExitStack() as stack:
        with progress("Reading", measured=False):
            source = stack.enter_context(open_source(path, options, size, spread))
            sampler = None if saved else Sampler(source.rows, modelling.seed, reading.kinds)
            summary, samples = source.scan(partial(_survey, sampler, source.parts > 0), _merged)
            sample = Sample.merged(*samples) if samples else None
            del samples
        if source.parts:
            form = f"{source.parts:,} parts, the first" if source.parts > 1 else "one part,"
            summary = replace(summary, name=path, form=f"{form} {summary.form}")
        imputer = (lambda: saved) if saved else loading.imputer_maker(reading, modelling)
        yield Job(source, summary, sample, imputer)


def _workers(address: str | None) -> AbstractContextManager[Spread]:
    if address is None:
        return nullcontext(here)
    try:
        from tabdae.cli.jobs.cluster import connected
    except ModuleNotFoundError:
        raise ValueError("--scheduler needs Dask: pip install 'tabdae[cluster]'") from None
    return connected(address)


_Scanned = tuple[ReadSummary, list[Sample]]


def _survey(sampler: Sampler | None, in_folder: bool, table: Table) -> _Scanned:
    samples = [sampler.draw(table.frame, table.start)] if sampler else []
    return ReadSummary.of(table, in_folder), samples


def _merged(first: _Scanned, later: _Scanned) -> _Scanned:
    samples = first[1] + later[1]
    samples = [Sample.merged(*samples)] if len(samples) > _UNMERGED else samples
    return first[0].merged(later[0]), samples


def _work(work: Work, columns: Mapping[str, Any], table: Table) -> tuple[Done, int, UnknownLabels]:
    return work(table), len(table.frame), UnknownLabels.of(table.frame, columns)
