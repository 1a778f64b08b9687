"""The options that the runners share, and how they print and write their tables."""

import argparse
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from benchmarks.cache import Cache
from benchmarks.protocol import GROUPS, Gaps, scores
from benchmarks.trials import Scores, Trial

EFFORTS = ["fast", "default", "best"]
METHODS = [*EFFORTS, *(f"{effort}-unrounded" for effort in EFFORTS)]
_OUTLYING = ["meatspec"]  # nearly linear, so that its ratio to a forest would sway any mean


def parser(description: str, methods: list[str], seeds: str = "0") -> argparse.ArgumentParser:
    """`methods` are those that may be chosen. With none chosen, only the peer runs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--methods", nargs="*", choices=methods, default=["default"])
    parser.add_argument("--seeds", type=_seed_range, default=seeds, help="such as 3, or 0-399")
    parser.add_argument("--cache", type=Path, default="benchmarks/.cache")
    parser.add_argument("--stale", action="store_true", help="keep results of a changed tabdae")
    parser.add_argument("--write", type=Path, help="a page whose marked tables are replaced")
    return parser


def trial_parser(description: str) -> argparse.ArgumentParser:
    """For the runners that share trials, and so fits."""
    found = parser(description, METHODS)
    found.add_argument("--tables", nargs="+", default=["outside"], help=f"{[*GROUPS]}, or names")
    found.add_argument("--rate", type=float, default=0.2)
    found.add_argument(
        "--no-draws", dest="draws", action="store_false", help="score draws only if they are shown"
    )
    return found


def cache(options: argparse.Namespace) -> Cache:
    return Cache(options.cache, options.stale)


def by_table(
    options: argparse.Namespace, gaps: Gaps, measure: Callable[[Trial], Scores]
) -> pd.DataFrame:
    """Tables by scores, each a mean over the seeds."""
    means = {
        name: pd.DataFrame(
            [measure(Trial(name, gaps, options.rate, seed)) for seed in options.seeds]
        ).mean()
        for given in options.tables
        for name in GROUPS.get(given, [given])
    }
    return pd.DataFrame(means).T.rename_axis("table")


def with_geometric_mean(table: pd.DataFrame) -> pd.DataFrame:
    outlying = table.index.isin(_OUTLYING)
    means = table[~outlying].apply(scores.geometric_mean).to_frame("**geometric mean**").T
    return pd.concat([table[~outlying], means, table[outlying]]).rename_axis(table.index.name)


def publish(
    table: pd.DataFrame, title: Iterable[object], page: Path | None, style: str = ".3f"
) -> None:
    """Print `table`, and put it between the page's `<!-- title -->` and `<!-- end -->`."""
    cells = table.map(lambda value: "" if pd.isna(value) else format(value, style)).reset_index()
    markdown = cells.to_markdown(index=False, disable_numparse=True)
    mark = f"<!-- {' '.join(map(str, title))} -->"
    print(f"{mark}\n{markdown}\n", flush=True)
    if page:
        block = re.compile(f"{re.escape(mark)}\n.*?(?=<!-- end -->)", re.DOTALL)
        text, found = block.subn(lambda _: f"{mark}\n{markdown}\n", page.read_text("utf-8"))
        if not found:
            raise SystemExit(f"{page} has no {mark} followed by <!-- end -->")
        page.write_text(text, "utf-8")


def _seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)
