"""What every benchmark shares: the tables, the ways of hiding their cells, and the scores."""

from benchmarks.protocol.gaps import Gaps, hide
from benchmarks.protocol.scores import column_scores
from benchmarks.protocol.tables import GROUPS, load

__all__ = ["GROUPS", "Gaps", "column_scores", "hide", "load"]
