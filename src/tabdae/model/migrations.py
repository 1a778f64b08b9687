"""A saved model's record, from each format to the next.

Records are plain data here, and the figures are those of the format that is left behind.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.special import gammaincinv, ndtri

from tabdae.constraints.linear_relations import LEVELS, Line
from tabdae.model.marginals import Histograms
from tabdae.model.scaling import Scaling

Plain = dict[str, Any]

_LEVELS = (np.arange(400) + 0.5) / 400


def from_format_1(model: Plain, ranges: Mapping[str, tuple[float, float]]) -> Plain:
    """Format 1 chose among its experts in stages, each of which is a term of the stack's gate.

    `ranges` has the lowest and highest level of each variable that takes a few whole values.
    """
    predictor, blend = model["predictor"], model["blend"]
    ensemble, old = predictor["ensemble"], predictor["scaling"]
    continuous, basis = len(old["origin"]), ensemble["basis"]
    scaling = {name: old[name] for name in old.keys() - {"variation"}}
    scaling |= {"low": np.full(continuous, -5.0), "high": np.full(continuous, 5.0)}
    variables = ensemble["schema"]["variables"][:continuous]
    levels = [ranges.get(variable["name"]) for variable in variables]
    histograms = _histograms(Scaling(**scaling), old["variation"], levels, basis["edges"][-1])

    trust, caution = (predictor[name].clip(1e-6, 1 - 1e-6) for name in ("trust", "caution"))
    gates = {
        "autoencoder": _gate(np.log(trust)),
        "average": _gate(np.log(1 - trust)),
        "without outlier": _gate(np.log(trust * caution / (1 - caution)), 2),
    }
    lent, neighbours = gates, None
    if blend:
        sharpness, tilts, base, fewness, discord = blend["gates"].T
        lent = gates | {"neighbours": _gate(base, fewness, discord, 1)}
        neighbours = {
            "search": {"nearest": 32, "sorted_variables": 10, "per_side": 4},
            "metric": blend["metric"] * np.exp(sharpness),
            "rows": blend["rows"],
            "tilts": tilts,
            "answered": np.ones(len(tilts), bool),
            "halving_surprise": 5.0,
            "enough_known": 0.4,
        }
    architecture = {
        "solver_steps": 4 if len(basis["mean"]) > 150 else 7,
        "joint_categories": 384,
        "blocks": 2,
        "residual_gain": 1.3,
        "log_spreads": (-5, 2),
        "outlier_residuals": (3, 7),
    }
    basis = basis | {"repeated": np.empty(0, np.float32), "repeated_in": np.empty(0, np.int64)}
    weights = dict(ensemble["weights"])
    for name in ("0", "0_bias", "1", "1_bias"):
        halves = weights.pop(f"gate{name}"), weights.pop(f"up{name}")
        weights[f"hidden{name}"] = np.concatenate(halves, -1)
    return {
        "scaling": scaling,
        "experts": {
            "autoencoder": ensemble
            | {"architecture": architecture, "basis": basis, "weights": weights},
            "frequencies": predictor["frequencies"],
            "trees": (),
            "neighbours": neighbours,
        },
        "alone": _calibration(model["alone"], gates, histograms),
        "with_reference": _calibration(model["with_reference"], lent, histograms),
        "constraints": {"lines": [_line(old, **each) for each in predictor["relations"]]},
        "covariate_shift": model["overlap"],
        "counts": predictor["counts"],
        "validated": np.ceil(predictor["counts"] / 5).astype(int),
        "naive_errors": model["alone"]["naive_errors"],
    }


def _line(
    scaling: Plain, target: int, inputs: np.ndarray, slopes: np.ndarray, error: float
) -> Plain:
    """A relation was between numbers measured from their average, and had a normal error."""
    average, unit = scaling["average"], scaling["unit"]
    weights = slopes[:-1] * unit[target] / unit[inputs]
    rest = average[target] + unit[target] * (slopes[-1] + error * ndtri(LEVELS))
    return asdict(Line(target, inputs, weights, rest - weights @ average[inputs]))


def _gate(bias: np.ndarray, *signals: np.ndarray | float) -> np.ndarray:
    gate = np.zeros((len(bias), 6))
    for term, slope in [(0, bias), *enumerate(signals, 3)]:
        gate[:, term] = slope
    return gate


def _calibration(old: Plain, gates: Plain, histograms: Plain) -> Plain:
    """With the bells that have the same 50% and 90% intervals as the table of errors had."""
    half, most = old["reaches"][[25, 45]]
    grid = np.linspace(0.1, 1.1, 41)
    reaches = np.sinh(ndtri([[0.75], [0.95]]) * grid) * np.sqrt(2 / np.expm1(2 * grid**2))
    tails = np.interp(most / (half + 1e-12), reaches[1] / reaches[0], grid)
    spreads = np.zeros((len(tails), 5))
    spreads[:, 0], spreads[:, 2] = np.log((most + 1e-12) / np.interp(tails, grid, reaches[1])), 0.7
    return {
        "stack": {"gates": gates, "spreads": spreads},
        "shapes": {"histograms": histograms, "tails": tails, "widths": np.ones_like(tails)},
        "errors": old["errors"],
    }


def _histograms(
    scaling: Scaling,
    variations: np.ndarray,
    ranges: list[tuple[float, float] | None],
    tops: np.ndarray,
) -> Plain:
    """Of made-up cells, for what format 1 knew of shapes: a few levels, or zeros and a gamma."""
    cells = np.full((len(_LEVELS), len(ranges)), np.nan)
    for variable, (variation, ends) in enumerate(zip(variations, ranges, strict=True)):
        own = scaling.take(np.array(variable))
        if ends:
            every = np.arange(ends[0], ends[1] + 1).repeat(2)
            usual = own.restore(ndtri(_LEVELS[: -len(every)] / (1 - len(every) / len(_LEVELS))))
            cells[:, variable] = np.concatenate([every, np.rint(usual).clip(*ends)])
        elif not np.isnan(variation):
            positive = min(
                (1 + variation) / (1 + (own.deviation * own.width / own.average) ** 2), 1
            )
            shape, levels = 1 / max(variation, 1e-6), np.maximum(1 - (1 - _LEVELS) / positive, 0)
            cells[:, variable] = gammaincinv(shape, levels) / shape * own.average / positive
            if variation < 1e-6:  # one amount, which the top has in single precision
                amount = float(f"{own.restore(tops[variable]):.5g}")
                cells[:, variable] = amount * (levels > 0)
    return asdict(Histograms.fit(cells, scaling.standardise(cells)))
