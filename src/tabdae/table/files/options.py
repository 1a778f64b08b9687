"""What a user may say about a file, and the limits on what is read."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from tabdae.table.kinds import COLUMN_KINDS

MAX_COLUMNS = 10_000
MAX_SHEET_CELLS = 10_000_000
MAX_WORKBOOK_BYTES = 2**30  # unpacked


@dataclass(frozen=True)
class Known:
    """What is known of a column from elsewhere, which a short file could not show.

    `labels` are never markers of a gap. A fill gets `decimals` if few cells set an example,
    and a date is written like the `example` if none does.
    """

    kind: str
    labels: frozenset[str] = frozenset()
    decimals: int = 0
    example: str = "1970-01-01"


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Whatever is left out is decided from the file.

    `skip` counts the lines above the header. `decimal` and `day_first` settle the columns that
    can be read in two ways. `missing` adds markers of a gap, and `not_missing` takes some away.
    `known` describes columns that the file need not have, and `verbatim` parses no column at all.
    """

    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    names: Sequence[str] | None = None
    skip: int | None = None
    sheet: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    missing: Sequence[str | float] = ()
    not_missing: Sequence[str] = ()
    kinds: Mapping[str, str] = field(default_factory=dict)
    known: Mapping[str, Known] = field(default_factory=dict)
    verbatim: bool = False

    def __post_init__(self) -> None:
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and not _separates(self.separator):
            raise ValueError(f'--separator must be "tab" or one ASCII mark, got {self.separator!r}')
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'--decimal must be "." or ",", got {self.decimal!r}')
        if self.skip is not None and self.skip < 0:
            raise ValueError(f"--skip must be 0 or more, got {self.skip}")
        for name in ("names", "missing", "not_missing"):
            if isinstance(value := getattr(self, name), str | int | float):
                raise ValueError(f"{name} must be a list, got {value!r}")
        check_known(self.kinds.values(), COLUMN_KINDS, "kind")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f"--encoding must name an encoding, such as cp1252, got {self.encoding!r}"
            ) from None

    def kind(self, name: str) -> str | None:
        """The kind that a column is to be read as, or None if its cells decide."""
        if self.verbatim:
            return "text"
        return self.kinds.get(name, self.known[name].kind if name in self.known else None)

    @property
    def markers(self) -> frozenset[str]:
        """The user's own markers of a gap, as text."""
        return frozenset(str(marker).strip() for marker in self.missing)


def _separates(mark: str) -> bool:
    return len(mark) == 1 and mark.isascii() and not mark.isalnum() and mark not in '"\r\n'


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"a table may have {MAX_COLUMNS:,} columns at most, got {columns:,}")


def check_distinct(names: Iterable[str], where: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(
                f"column names must differ, got {shown(name)} {count} times {where}; rename one"
            )


def check_known(wanted: Iterable[str], names: Sequence[str], what: str = "column") -> None:
    for name in wanted:
        if name not in names:
            folded = {other.casefold(): other for other in names}
            close = [folded[match] for match in get_close_matches(name.casefold(), folded, n=1)]
            listed = ", ".join(map(shown, names[:10])) + (", ..." if len(names) > 10 else "")
            hint = f"did you mean {shown(close[0])}?" if close else f"there are {listed}"
            raise ValueError(f"there is no {what} {shown(name)}; {hint}")


def shown(text: str) -> str:
    """A cell as a message quotes it: short, on one line, and with no control character."""
    short = "".join(char if char.isprintable() else " " for char in text[:40])
    return f'"{short}..."' if len(text) > 40 else f'"{short}"'
