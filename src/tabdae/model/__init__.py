"""The imputation model, on arrays: experts, their stack, and the distribution that it gives."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tabdae.model.batching import batches, slices
from tabdae.model.constraining import constrained_fills, restricted
from tabdae.model.distribution import Distribution
from tabdae.model.experts.autoencoder.ensemble import Autoencoder
from tabdae.model.experts.neighbours.search import Reference
from tabdae.model.experts.opinion import Cells
from tabdae.model.experts.others import Others
from tabdae.model.experts.related.history import History
from tabdae.model.migrations import from_format_1
from tabdae.model.model import Model
from tabdae.model.related_rows import with_recorded
from tabdae.model.sampling import draw_copies, uniforms

if TYPE_CHECKING:
    from tabdae.model.fitting import fit_model
    from tabdae.model.masks import Masks

__all__ = [
    "Autoencoder",
    "Cells",
    "Distribution",
    "History",
    "Masks",
    "Model",
    "Others",
    "Reference",
    "batches",
    "constrained_fills",
    "draw_copies",
    "fit_model",
    "from_format_1",
    "restricted",
    "slices",
    "uniforms",
    "with_recorded",
]

# Imported at their first use, so that a saved model serves without the code of training.
_TRAINING = {"Masks": "tabdae.model.masks", "fit_model": "tabdae.model.fitting"}


def __getattr__(name: str) -> Any:
    if name not in _TRAINING:
        raise AttributeError(f"module 'tabdae.model' has no attribute {name!r}")
    return getattr(import_module(_TRAINING[name]), name)
