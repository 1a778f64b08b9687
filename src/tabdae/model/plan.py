"""How large a model to train, and for how long, from an effort and the size of a table."""

from dataclasses import dataclass

from tabdae.effort import Effort, check_effort

_LONG = 20_000  # rows


@dataclass(frozen=True)
class Plan:
    members: int
    blocks: int
    width: int
    batch_size: int
    most_steps: int  # before annealing; validation cells may stop training sooner
    metric_steps: int  # for the distance between rows
    boosting_rounds: int
    boosted_cells: int = 12_000  # of a target, from which its trees learn
    validation: float = 1.0  # the share of the usual number of its cells
    least_gain: float | None = None  # for which a target consults other rows; None if all do
    kernel_cells: int = 1000  # of a column, from which its series is learned

    @classmethod
    def choose(cls, effort: Effort, rows: int, columns: int = 1, share: float = 1) -> "Plan":
        """`share` is that of the targets which the model is wanted for."""
        check_effort(effort)
        work = 0.15 + 0.85 * share
        usual = 60 + 2 * rows**0.5 + rows / 100
        steps, fewer = (round(work * min(count, 1200)) for count in (usual, usual / 4))
        metric_steps = round(work * min(8 + rows / 50, 24 + rows / 80, 160))
        batch_size = min(max(64, rows * 6 // 5), max(256, rows // 2), 512)
        # A short table gains little from depth, and nothing from many trees.
        blocks, rounds = (1, 8) if rows < 2500 else (2, 20)
        long = rows >= _LONG
        width = 96 if long or columns >= 50 else 64
        if effort == "default":
            least = 0.01 if long else None
            return cls(1, blocks, width, batch_size, steps, metric_steps, rounds, least_gain=least)
        if effort == "fast":
            return cls(
                members=1,
                blocks=1,
                width=48,
                batch_size=min(batch_size, max(256, rows // 16)),
                most_steps=fewer,
                metric_steps=1 + metric_steps // 5,
                boosting_rounds=rounds // 4,
                boosted_cells=3000,
                validation=1 if long else 1 / 3,  # with fewer, gains would be hard to tell
                least_gain=0.03 if long else None,
                kernel_cells=400,
            )
        members = 2 if width > 64 else 4
        return cls(members, 2, width * 5 // 4, batch_size, 3 * steps, 4 * metric_steps, 60)
