"""Where training runs, and under which of torch's settings."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where it runs, else the CPU; asking for a GPU that does not run fails."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() and not _fault("cuda") else "cpu"
    kind, _, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (name == kind or number.isdigit())):
        raise ValueError(f"device must be auto, cpu, cuda or cuda:N, got {name!r}")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise ValueError(f"device is {name!r}, but torch finds no such GPU; use auto or cpu")
    if kind == "cuda" and (fault := _fault(name)):
        raise ValueError(f"device is {name!r}, but torch cannot run on it ({fault}); use cpu")
    return torch.device(name)


def first_line(error: Exception) -> str:
    """Torch's errors run on for a page."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _fault(name: str) -> str | None:
    """Torch also lists a GPU that is full, or too old for its kernels, so one is tried."""
    try:
        ones = torch.ones(2, 2, device=name)
        (ones @ ones).sum().item()
    except (AssertionError, RuntimeError) as error:
        return first_line(error)
    return None


@contextmanager
def usual_settings() -> Iterator[None]:
    """Single precision, the CPU and no inference mode inside, whatever the caller has set."""
    with ExitStack() as stack:
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        stack.enter_context(torch.inference_mode(False))
        for kind in filter(torch.is_autocast_enabled, ["cpu", "cuda"]):
            stack.enter_context(torch.autocast(kind, enabled=False))
        if torch.get_default_device().type != "cpu":  # this context slows every call down
            stack.enter_context(torch.device("cpu"))
        yield
