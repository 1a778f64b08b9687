"""From a table and an imputer's options to a fitted model."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tabdae.dae.device import choose_device
from tabdae.effort import check_effort
from tabdae.imputer import dask_frames
from tabdae.imputer.censored import Tobit
from tabdae.imputer.fitted import Fitted, Learned
from tabdae.imputer.sampling import draw_seed
from tabdae.imputer.structure import check_by_column, draw_sample, find_structure
from tabdae.model import Reference, fit_model
from tabdae.schema import check_width
from tabdae.table.cells import gaps
from tabdae.table.columns import Kept
from tabdae.table.encoder import Encoder, positions_in
from tabdae.table.frames import has_names, to_pandas
from tabdae.table.missing_codes import by_column, without
from tabdae.table.options import as_list
from tabdae.table.sample import Sample


def fit(
    table: Any, options: Mapping[str, Any], progress: Callable[[float], None], one_off: bool
) -> tuple[Fitted, Learned]:
    """Learn `table` under an `Imputer`'s parameters, all of which are checked before training."""
    _check(options)
    seed = draw_seed(options["random_state"])
    sample = draw_sample(table, seed, options["kinds"])
    declared = {name: options[name] for name in ("kinds", "bounds", "order", "missing")}
    encoder = Encoder.fit(
        sample.frame, **declared, seed=seed, drawn_from=sample.sampler.rows, private=not one_off
    )
    if options["columns"] is not None:  # what is neither read nor filled must not be stored
        unused = _names(encoder, options["exclude"]) - _names(encoder, options["columns"])
        kept = (Kept(c.name, "identifier") if c.name in unused else c for c in encoder.columns)
        encoder = replace(encoder, columns=tuple(kept))
    if not encoder.schema.targets:
        found = ", ".join(f"{column.name} ({column.kind})" for column in encoder.columns[:5])
        raise ValueError(f"the table has no column that can be predicted, only {found}; see kinds")
    frame, seeded = sample.learned(encoder), {**options, "random_state": seed}
    values = encoder.encode(frame)
    fitted, index = fit_encoded(encoder, frame, values, seeded, progress, one_off, sample.excerpts)
    incomplete = tuple(
        str(label)
        for label, cells in sample.frame.items()
        if encoder.gaps(str(label), cells.array).any()
    )
    named = isinstance(table, Sample) or has_names(table)
    learned = Learned(frame, values, index, table if sample.is_whole else None)
    return replace(fitted, named=named, incomplete=incomplete), learned


def fit_encoded(
    encoder: Encoder,
    frame: pd.DataFrame,
    values: np.ndarray,
    options: Mapping[str, Any],
    progress: Callable[[float], None],
    one_off: bool = False,
    excerpts: pd.DataFrame | None = None,
) -> tuple[Fitted, Reference | None]:
    """From a `frame` and its `values`, of the table or a sample with `excerpts`; and any index."""
    schema, seed = encoder.schema, draw_seed(options["random_state"])
    filled = np.flatnonzero(~schema.components[: schema.targets]).tolist()
    if options["columns"] is not None:
        filled = sorted({encoder.target(label) for label in as_list(options["columns"])})
    encoder, constraints, keys, keyed = find_structure(encoder, frame, values, options, excerpts)
    excluded, wanted = _names(encoder, options["exclude"]), None
    if one_off and excerpts is None:
        wanted = np.flatnonzero(np.isnan(values[:, : schema.targets]).any(0)).tolist()
    indexes: list[Reference] = []
    model = fit_model(
        schema,
        values,
        options["effort"],
        seed,
        options["device"],
        [variable for variable, name in enumerate(schema.names) if name in excluded],
        options["gce_q"],
        options["gce_truncate"],
        progress,
        wanted=wanted,
        constraints=constraints,
        keyed=keyed,
        indexed=indexes.append,
    )
    keys = keys if model.with_related else None
    censored = Tobit.fit_all(encoder, model, frame, values)
    placeholders = _placeholders(encoder, frame) if options["columns"] is None else {}
    fitted = Fitted(encoder, model, tuple(filled), True, seed, keys, censored, (), placeholders)
    return fitted, indexes[0] if model.experts.neighbours else None


def is_complete(table: Any, options: Mapping[str, Any]) -> bool:
    """Whether a table in memory has cells, and none that a fill could change."""
    if dask_frames.is_lazy(table) or options["fill_censored"]:
        return False
    _check(options)
    frame = to_pandas(table)
    check_width(frame.shape[1])
    codes = by_column(options["missing"], positions_in(frame))
    columns = (without(cells.array, codes.get(str(label), ())) for label, cells in frame.items())
    return not frame.empty and not any(gaps(cells).any() for cells in columns)


def _names(encoder: Encoder, labels: Any) -> set[str]:
    return {encoder.column(label).name for label in as_list(labels)}


def _placeholders(encoder: Encoder, frame: pd.DataFrame) -> dict[str, int | str]:
    """For each column with no value, but for dates, the constant that `SimpleImputer` would use."""
    return {
        column.name: "missing_value" if dtype.kind in "OU" and dtype != np.dtype(object) else 0
        for column, dtype in zip(encoder.columns, frame.dtypes, strict=True)
        if column.kind == "empty" and dtype.kind not in "mM"
    }


def _check(options: Mapping[str, Any]) -> None:
    check_effort(options["effort"])
    if options["device"] != "auto":  # which always finds one
        choose_device(str(options["device"]))
    check_by_column(**{name: options[name] for name in ("kinds", "bounds", "order")})
    if not isinstance(flag := options["add_indicator"], bool | np.bool_):
        raise ValueError(f"add_indicator must be True or False, got {flag!r}")
    q, truncate = options["gce_q"], options["gce_truncate"]
    if not (isinstance(q, Real) and 0 <= float(q) <= 1):
        raise ValueError(f"gce_q must be between 0 and 1, got {q!r}")
    if not (isinstance(truncate, Real) and 0 <= float(truncate) < 1):
        raise ValueError(f"gce_truncate must be at least 0 and below 1, got {truncate!r}")
