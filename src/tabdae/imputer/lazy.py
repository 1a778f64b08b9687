"""Dask frames: sampled where their partitions lie, and filled only when they are computed.

Dask is imported only once such a frame is met, because the library installs without it.
"""

import sys
import uuid
from collections.abc import Callable, Hashable, Mapping
from itertools import accumulate
from typing import Any

import pandas as pd

from tabdae.table.sample import Sample, Sampler


def is_lazy(table: Any) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(table, frames.DataFrame)


def sample(frame: Any, seed: int, kinds: Mapping[Hashable, str] | None) -> Sample:
    """The sample that the same rows would give in memory. It takes two passes over them."""
    from dask import delayed

    parts = frame.to_delayed()
    lengths = delayed([delayed(len)(part) for part in parts]).compute()
    sampler, starts = Sampler(sum(lengths), seed, kinds), accumulate(lengths, initial=0)
    samples = [delayed(sampler.draw)(*pair) for pair in zip(parts, starts, strict=False)]
    while len(samples) > 1:  # in pairs, so that no worker holds them all
        merged = map(delayed(Sample.merged), samples[::2], samples[1::2])
        samples = [*merged, *samples[len(samples) // 2 * 2 :]]
    return samples[0].compute()


def each_partition(frame: Any, work: Callable[[pd.DataFrame], pd.DataFrame]) -> Any:
    """`work`, with the model in it, is one node of the graph, which all partitions share."""
    from dask import delayed
    from dask.dataframe.utils import make_meta

    shared = delayed([work], name=f"tabdae-model-{uuid.uuid4().hex}", traverse=False)
    # On no rows it costs nothing, and a missing column is reported now.
    return frame.map_partitions(_fill, shared, meta=work(make_meta(frame)))


def _fill(partition: pd.DataFrame, shared: list[Callable[[pd.DataFrame], Any]]) -> pd.DataFrame:
    return shared[0](partition)
