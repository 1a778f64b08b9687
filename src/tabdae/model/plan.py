"""How large a model to train, and for how long, from an effort and the size of a table."""

from dataclasses import dataclass
from typing import Literal, get_args

Effort = Literal["fast", "default", "best"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)


@dataclass(frozen=True)
class Plan:
    members: int
    width: int
    batch_size: int
    most_steps: int  # before the last passes; validation cells may stop training sooner
    metric_steps: int  # for the distance between rows
    boosting_rounds: int

    @classmethod
    def choose(cls, effort: Effort, rows: int, columns: int = 1) -> "Plan":
        if effort not in EFFORTS:
            raise ValueError(f"effort must be one of {EFFORTS}, got {effort!r}")
        steps = min(100 + round(3.5 * rows**0.5 + (rows / 2000) ** 2), 1500)
        batch_size = min(512 if rows > 5000 else 400, max(32, rows * 3 // 5))
        # A small table gains from more opinions, and a large one from a wider network.
        large = rows >= 20_000 or columns >= 50
        members, width = (3, 48) if rows < 800 else (1, 96) if large else (2, 64)
        metric_steps = 55 + 2 * min(columns, 50)  # it has a weight for each pair of columns
        if effort == "fast":
            return cls(1, 64, batch_size, steps // 3, 30, 10)
        if effort == "default":
            return cls(members, width, batch_size, steps, metric_steps, 25)
        return cls(2 * members, width * 4 // 3, batch_size, 2 * steps, 3 * metric_steps, 100)
