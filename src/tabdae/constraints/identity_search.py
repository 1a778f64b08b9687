"""Find sums and products that hold in the present cells, to their rounding.

Candidates come from stepwise regression, of values and of their logarithms, and from runs of
adjacent columns. Their weights are rounded to simple numbers, and then checked on every row.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tabdae.constraints.domain import Domain

_ROWS = 400  # of a regression
_MOST_INPUTS, _REGRESSIONS = 8, 300  # for one target, and about so many for all together
_LONGEST_RUN = 60
_LEAST_GAIN = 0.08  # the share of variance that a further input must explain
_CLOSE = 0.15  # of the target's deviation: a regression that errs less is checked
_FEWEST_ROWS = 20
_DISTINCT = 4  # each term must vary this many times as much as rounding can explain


class Equation(NamedTuple):
    """Σ weight × value = constant; or, in `logs`, Π value ** weight = constant."""

    variables: tuple[int, ...]
    weights: tuple[float, ...]
    logs: bool = False
    constant: float = 0.0
    exact: bool = False
    breaks: int = 0  # rows in which it does not hold


def typos(rows: int) -> float:
    """How many of so many rows may break a rule."""
    return min(rows // 30, 3) + rows / 200


@np.errstate(all="ignore")
def find_equations(
    values: np.ndarray, domain: Domain, terms: Sequence[int], factors: Sequence[int]
) -> list[Equation]:
    """Among the `terms` of sums and the `factors` of products. None follows from the others.

    The rows must be in a random order.
    """
    logs = np.log(np.where(values[:, factors] > 0, values[:, factors], np.nan))
    candidates = {
        *_runs(values[:, terms], np.array(terms, int)),
        *_regressions(values[:, terms], np.array(terms, int), False),
        *_regressions(logs, np.array(factors, int), True),
    }
    found: list[Equation] = []
    for candidate in sorted(candidates, key=_complexity):
        if _is_new(candidate, found) and (equation := _checked(candidate, values, domain)):
            found.append(equation)
    # A total also equals all but one of its parts, nearly always, if that one is nearly always 0.
    return [
        each
        for each in found
        if not any({*each.variables} < {*e.variables} and e.breaks < each.breaks for e in found)
    ]


def _runs(cells: np.ndarray, variables: np.ndarray) -> Iterator[Equation]:
    """Adjacent columns whose sum is constant, or is the first or the last of them."""
    cells = cells[: 5 * _ROWS]
    for first in range(cells.shape[1] - 2):
        run = cells[~np.isnan(cells[:, first : first + 3]).any(1), first : first + _LONGEST_RUN]
        run = run[np.argsort(-np.isfinite(run).cumprod(1).sum(1), kind="stable")[: _ROWS // 4]]
        sums = run.cumsum(1)
        rows = np.isfinite(sums).sum(0)
        for total, misses in [(None, sums), (0, sums - 2 * run[:, :1]), (-1, sums - 2 * run)]:
            # From each row to the next, so that neither a constant nor a typo matters.
            steady = np.abs(np.diff(misses, axis=0)) <= _CLOSE * np.abs(np.diff(run, axis=0))
            likely = (steady.sum(0) >= 0.6 * rows) & (rows >= _FEWEST_ROWS)
            for last in np.flatnonzero(likely[2:]) + 2:
                weights = np.ones(last + 1)
                weights[[] if total is None else total] = -1
                yield _equation(variables[first : first + last + 1], weights, False)


def _regressions(cells: np.ndarray, variables: np.ndarray, logs: bool) -> Iterator[Equation]:
    if not 2 <= len(variables) <= _REGRESSIONS:
        return
    standard, scales = _standardised(cells[: 10 * _ROWS])
    most = int(np.clip(_REGRESSIONS // len(variables), 2, _MOST_INPUTS))
    for target in np.flatnonzero(scales > 0).tolist():
        for inputs, slopes in _stepwise(standard, target, most):
            weights = slopes * scales[target] / scales[inputs]
            if len(inputs) == 1 and not logs:  # a change of units
                choices = [_significant(weights, digits) for digits in (1, 2, 3, 4, 6, 9)]
            else:  # a sum, or else a mean
                largest = np.abs(weights).max()
                parts = 1 if logs or not 1 / _LONGEST_RUN < largest < 1 else np.rint(1 / largest)
                choices = [np.rint(weights * parts) / parts]
            for simple in choices:
                if (
                    simple.any()
                    and np.abs((simple - weights) * scales[inputs]).max() < _CLOSE * scales[target]
                ):
                    yield _equation(variables[[*inputs, target]], np.append(simple, -1), logs)


def _standardised(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Without each column's farthest cells, among which are the typos that would sway a line."""
    ordered, counts = np.sort(cells, 0), np.isfinite(cells).sum(0)
    tail = counts // 100 + (counts > 30)
    low, high = np.take_along_axis(ordered, np.stack([tail, counts - 1 - tail]), 0)
    within = np.where((low <= cells) & (cells <= high), (cells - low) / (high - low), np.nan)
    kept = np.isfinite(within).sum(0)
    centred = within - np.nansum(within, 0) / kept
    deviations = np.sqrt(np.nansum(centred**2, 0) / kept)
    return centred / deviations, np.nan_to_num(deviations * (high - low))


def _stepwise(
    standard: np.ndarray, target: int, most: int
) -> Iterator[tuple[list[int], np.ndarray]]:
    """Inputs are added one by one; each close fit is given, with its slopes."""
    inputs: list[int] = []
    rows = np.flatnonzero(np.isfinite(standard[:, target]))
    while len(rows) >= _FEWEST_ROWS:
        block = standard[rows[:_ROWS]]
        design, wanted = np.column_stack([block[:, inputs], np.ones(len(block))]), block[:, target]
        misses = np.abs(wanted - design @ (_solver(design) @ wanted))
        kept = misses.argsort()[: len(block) - len(block) // 20]  # the rest may be typos
        block, design, wanted = block[kept], design[kept], wanted[kept]
        solver = _solver(design)
        slopes = solver @ wanted
        misses = wanted - design @ slopes
        error = np.sqrt(misses @ misses / len(misses))
        if inputs and error < _CLOSE:
            yield inputs.copy(), slopes[:-1]
        if len(inputs) == most or error < 1e-7:
            return
        # What the inputs leave of each other column, with its gaps filled from them.
        known = np.isfinite(block)
        others = np.where(known, block, 0)
        for _ in range(3 if inputs else 0):
            others = np.where(known, block, design @ (solver @ others))
        left = (others - design @ (solver @ others)) * known
        gains = (misses @ left) ** 2 / ((misses**2 @ known) * ((left**2).sum(0) + 1e-9))
        gains[[*inputs, target]] = gains[known.sum(0) < _FEWEST_ROWS] = 0
        best = int(np.nan_to_num(gains).argmax())
        if not gains[best] > _LEAST_GAIN:
            return
        inputs.append(best)
        rows = rows[np.isfinite(standard[rows, best])]


def _solver(design: np.ndarray) -> np.ndarray:
    """The matrix that gives least-squares slopes."""
    return np.linalg.inv(design.T @ design + 1e-10 * np.eye(design.shape[1])) @ design.T


def _equation(variables: np.ndarray, weights: np.ndarray, logs: bool) -> Equation:
    order = [at for at in variables.argsort() if weights[at]]
    signed = weights[order] * -np.sign(weights[order[-1]])
    return Equation(tuple(variables[order].tolist()), tuple(signed.tolist()), logs)


def _complexity(equation: Equation) -> tuple[int, bool, int, Equation]:
    return (
        len(equation.variables),
        equation.logs,
        len(str(np.abs(equation.weights).tolist())),
        equation,
    )


def _is_new(candidate: Equation, found: Sequence[Equation]) -> bool:
    if any(candidate.variables == other.variables for other in found):
        return False
    # Equal or proportional columns stand in for each other in products, too.
    kin = [
        e
        for e in found
        if e.logs == candidate.logs or (len(e.variables) == 2 and not e.constant and not e.logs)
    ]
    matrix = np.zeros((len(kin) + 1, 1 + max(e.variables[-1] for e in [*kin, candidate])))
    for row, each in zip(matrix, [*kin, candidate], strict=True):
        weights = np.array(each.weights) if each.logs == candidate.logs else np.array([1, -1])
        row[list(each.variables)] = weights / np.abs(weights).max()
    return np.linalg.matrix_rank(matrix, 1e-6) > (
        np.linalg.matrix_rank(matrix[:-1], 1e-6) if kin else 0
    )


def _checked(candidate: Equation, values: np.ndarray, domain: Domain) -> Equation | None:
    """With the simplest constant that makes it hold, if any does."""
    cells, own = values[:, candidate.variables], domain.take(list(candidate.variables))
    cells = cells[np.isfinite(cells).all(1)]
    weights, logs = np.array(candidate.weights), candidate.logs
    # A product also holds where both of its sides are 0; where just one is, it is broken.
    zeros = [(cells[:, side] == 0).any(1) for side in (weights > 0, weights < 0)]
    broken = int((zeros[0] != zeros[1]).sum()) if logs else 0
    cells = cells[(cells != 0).all(1)] if logs else cells
    if len(cells) < _FEWEST_ROWS + 2 * len(weights):
        return None
    terms = weights * (np.log(np.abs(cells)) if logs else cells)
    sums = np.prod(cells**weights, 1) if logs else terms.sum(1)
    slopes = np.abs(weights * sums[:, None] / cells if logs else weights)
    # Columns that are nearly all 0 agree in most rows, which shows nothing.
    telling = int((cells != np.median(cells, 0)).any(1).sum())
    middle, allowed = np.median(sums), typos(telling) - broken
    # A line passes through any two points, and near the steps of any coarser copy of a column.
    line = len(weights) == 2
    if line and abs(weights[0]) != abs(weights[1]) and len(np.unique(cells[:, 0])) < 3:
        return None
    for exact in (True, False) if telling >= _FEWEST_ROWS else ():
        tolerances = (slopes * own.slack(cells, exact)).sum(1)
        held = np.abs(sums - middle) <= tolerances * (1 if exact else 1.5)
        noise = np.median(tolerances / np.abs(sums) if logs else tolerances)
        if (~held).sum() > allowed or not (
            terms[held].std(0) > _DISTINCT ** (1 + line) * noise
        ).all():
            continue
        rounded = [_significant(np.array([middle, 1 / middle]), digits) for digits in range(1, 14)]
        constants = [
            0.0,
            *(float(c) for own, inverse in rounded for c in (own, 1 / inverse)[: 1 + logs]),
        ]
        breaks = [(~(np.abs(sums - constant) <= tolerances)).sum() for constant in constants]
        if min(breaks) <= allowed:
            return candidate._replace(
                constant=constants[np.argmin(breaks)], exact=exact, breaks=int(min(breaks))
            )
    return None


def _significant(numbers: np.ndarray, digits: int) -> np.ndarray:
    return np.reshape([float(f"{x:.{digits}g}") for x in np.ravel(numbers)], np.shape(numbers))
