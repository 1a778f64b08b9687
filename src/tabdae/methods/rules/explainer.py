"""Ask a black box about samples, and look up each row's rule."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tabdae.methods.rules.columns import Column
from tabdae.methods.rules.search import RuleBook
from tabdae.methods.rules.wording import check_names

Inputs = pd.DataFrame | ArrayLike

MAX_DECISIONS = 1000
_FIRST_DRAW = 1000


def sample_size(families: int, epsilon: float = 0.025, delta: float = 0.05) -> int:
    """Samples a side that put a rule within `epsilon` of the best, with chance 1 − `delta`."""
    for name, value in (("epsilon", epsilon), ("delta", delta)):
        if not 0 < value < 1:
            raise ValueError(f"{name} must be above 0 and below 1, got {value}")
    return math.ceil(8 * math.log(4 * families / delta) / epsilon**2)


class RuleExplainer:
    """Explain the decisions of `decide`, a function from inputs to one label a row.

    `samples` is a frame or array of inputs, or a function that draws as many as it is asked for.
    They are used until every decision has `sample_size` on each side, they run out, or `max_draws`
    are spent. `conditions=2` lets a rule join two conditions, and `columns` limits those that it
    may name. An array's columns are named x0, x1 and so on.

    >>> samples = np.random.default_rng(0).normal(size=(10_000, 2))
    >>> RuleExplainer(lambda x: x[:, 1] >= 0.3, samples).explain([[0, 2]]).rule[0]
    'x1 >= 0.3'
    """

    def __init__(
        self,
        decide: Callable[[Any], ArrayLike],
        samples: Inputs | Callable[[int], Inputs],
        *,
        conditions: Literal[1, 2] = 1,
        columns: Sequence[Hashable] | None = None,
        epsilon: float = 0.025,
        delta: float = 0.05,
        max_draws: int = 1_000_000,
        random_state: int | None = 0,
    ) -> None:
        if conditions not in (1, 2):
            raise ValueError(f"a rule joins 1 or 2 conditions, got conditions={conditions!r}")
        if not callable(decide):
            raise ValueError(f"decide must be a function, such as model.predict, got {decide!r}")
        self._decide, self._epsilon, self._joined = decide, epsilon, conditions == 2
        first = samples(_FIRST_DRAW) if callable(samples) else samples
        self._takes_frames = isinstance(first, pd.DataFrame)
        frame = _frame(first)
        self._names = list(frame.columns)
        usable = self._usable(columns)
        families = math.comb(2 * len(usable) + conditions - 1, conditions)
        self.sample_size = sample_size(families, epsilon, delta)
        if max_draws < (2 * self.sample_size if callable(samples) else 2):
            raise ValueError(
                f"epsilon={epsilon} needs at least {2 * self.sample_size:,} samples, "
                f"got max_draws={max_draws:,}"
            )
        if callable(samples):
            batches = _drawn(samples, frame, self.sample_size // 2, max_draws)
        else:
            batches = _shuffled(frame, self.sample_size // 2, max_draws, random_state)
        kept, decisions = self._gather(batches)
        self._columns = [Column(name, kept[name]) for name in usable]
        self._keys = [column.keys(kept[column.name]) for column in self._columns]
        self._decisions = decisions
        self._books: dict[Hashable, tuple[RuleBook, float]] = {}

    def explain(self, rows: Inputs) -> pd.DataFrame:
        """The best rule for each row, under the rows' own index.

        `rule` is valid in `frame.query`, and `condition` is the same in words. It is true of a
        `share` of the samples with the row's `decision`, and of `rest` of the others; `score` is
        their difference. `epsilon` is the tolerance that the samples at hand were enough for.
        """
        frame = self._conform(rows)
        keys = [column.keys(frame[column.name]) for column in self._columns]
        decisions = self._decided(frame) if len(frame) else np.empty(0, object)
        texts, shares = np.empty((len(frame), 2), object), np.empty((len(frame), 2))
        epsilons = np.empty(len(frame))
        codes, labels = pd.factorize(decisions)
        for code, label in enumerate(labels):
            places = np.flatnonzero(codes == code)
            book, epsilons[places] = self._book(label)
            texts[places], shares[places] = book.look_up([each[places] for each in keys])
        share, rest = shares.clip(0, 1).T
        answer = {"decision": decisions, "rule": texts[:, 0], "score": share - rest}
        answer |= {"condition": texts[:, 1], "share": share, "rest": rest, "epsilon": epsilons}
        return pd.DataFrame(answer, frame.index)

    def _usable(self, columns: Sequence[Hashable] | None) -> list[Hashable]:
        usable = list(dict.fromkeys(self._names if columns is None else columns))
        if not usable or not set(usable) <= set(self._names):
            raise ValueError(f"columns must be some of {self._names}, got {columns!r}")
        check_names(usable, among=self._names)
        return usable

    def _conform(self, rows: Inputs) -> pd.DataFrame:
        """`rows` as a frame with the samples' columns."""
        frame = _frame(rows)
        if list(frame.columns) == self._names:
            return frame
        if self._takes_frames and isinstance(rows, pd.DataFrame):
            if absent := [name for name in self._names if name not in frame]:
                raise ValueError(f"rows must have every column of the samples, but lack {absent}")
            return frame[self._names]
        if isinstance(rows, pd.DataFrame) or frame.shape[1] != len(self._names):
            raise ValueError(f"rows must have the columns {self._names}, got {list(frame.columns)}")
        return frame.set_axis(self._names, axis=1)

    def _decided(self, frame: pd.DataFrame) -> np.ndarray:
        # A copy, since a black box may scale its input in place.
        inputs = frame.copy(deep=False) if self._takes_frames else frame.to_numpy(copy=True)
        decisions = np.asarray(self._decide(inputs))
        if decisions.shape not in ((len(frame),), (len(frame), 1)):
            raise ValueError(
                f"decide must return one label for each of {len(frame)} rows, "
                f"got shape {decisions.shape}"
            )
        if pd.isna(decisions).any():
            raise ValueError("decide must return a label for every row, got a missing one")
        return decisions.ravel()

    def _gather(self, batches: Iterator[pd.DataFrame]) -> tuple[pd.DataFrame, np.ndarray]:
        """The first `sample_size` samples of each decision, in the order in which they came.

        The first `sample_size` samples *without* a decision are among these, so that side too is a
        fair draw, in which the other decisions keep their proportions.
        """
        frames, decisions = [], []
        counts: Counter[Hashable] = Counter()
        for batch in map(self._conform, batches):
            decided = self._decided(batch)
            codes, labels = pd.factorize(decided)
            _check_labels(len(counts.keys() | set(labels)), decided)
            kept = np.zeros(len(batch), bool)
            for code, label in enumerate(labels):
                places = np.flatnonzero(codes == code)[: self.sample_size - counts[label]]
                kept[places] = True
                counts[label] += len(places)
            frames.append(batch[kept])
            decisions.append(decided[kept])
            if len(counts) > 1 and min(counts.values()) == self.sample_size:
                break
        return pd.concat(frames), np.concatenate(decisions)

    def _book(self, label: Hashable) -> tuple[RuleBook, float]:
        """The rules of a decision, scored at their first use, and the tolerance that they have."""
        if label not in self._books:
            same = self._decisions == label
            inside, outside = (np.flatnonzero(side)[: self.sample_size] for side in (same, ~same))
            book, epsilon = RuleBook(self._columns, self._epsilon), math.inf
            if count := min(len(inside), len(outside)):
                book.score(self._keys, inside, outside, self._joined)
                epsilon = self._epsilon * math.sqrt(self.sample_size / count)
            self._books[label] = book, epsilon
        return self._books[label]


def reasons(explanations: pd.DataFrame, group: str = "rows decided {decision}") -> pd.Series:
    """What `explain` returned as phrases: "x ≥ 0.31, true of 84% of `group` and 9% of the rest"."""
    phrases = [
        f"{row.condition}, true of {row.share:.0%} of "
        f"{group.replace('{decision}', str(row.decision))} and {row.rest:.0%} of the rest"
        for row in explanations.itertuples()
    ]
    found = explanations["score"].to_numpy() > 0
    return pd.Series(phrases, explanations.index, "str").where(
        found, "no simple rule sets it apart"
    )


def _frame(inputs: Inputs) -> pd.DataFrame:
    if isinstance(inputs, pd.DataFrame):
        if not inputs.columns.is_unique:
            twice = inputs.columns[inputs.columns.duplicated()]
            raise ValueError(f"column names must be unique, got {twice[0]!r} twice")
        return inputs
    array = np.asarray(inputs)
    if array.ndim != 2:
        raise ValueError(f"inputs must have the shape (rows, columns), got {array.shape}")
    return pd.DataFrame(array, columns=[f"x{i}" for i in range(array.shape[1])], copy=False)


def _drawn(
    draw: Callable[[int], Inputs], first: pd.DataFrame, size: int, limit: int
) -> Iterator[pd.DataFrame]:
    yield _filled(first)
    for start in range(_FIRST_DRAW, limit, size):
        yield _filled(_frame(draw(min(size, limit - start))))


def _shuffled(
    frame: pd.DataFrame, size: int, limit: int, random_state: int | None
) -> Iterator[pd.DataFrame]:
    order = np.random.default_rng(random_state).permutation(len(_filled(frame)))[:limit]
    for start in range(0, len(order), size):
        yield frame.iloc[order[start : start + size]]


def _filled(samples: pd.DataFrame) -> pd.DataFrame:
    if not len(samples):
        raise ValueError("samples must hold at least one row, got none")
    return samples


def _check_labels(count: int, decided: np.ndarray) -> None:
    fractions = decided.dtype.kind == "f" and (decided != decided.round()).any()
    if count > MAX_DECISIONS or (fractions and count > max(20, len(decided) / 2)):
        raise ValueError(
            f"decide must return a few labels (at most {MAX_DECISIONS:,}), got {count:,} different "
            "values; compare a number or a probability with a threshold"
        )
