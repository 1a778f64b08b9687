"""What a completed row must satisfy, and how such rules are found. On arrays, with no training."""

from tabdae.constraints.constraints import Constraints
from tabdae.constraints.domain import Domain
from tabdae.constraints.formulas import Formula, quoted
from tabdae.constraints.rules import Gate, Identity, Order

__all__ = ["Constraints", "Domain", "Formula", "Gate", "Identity", "Order", "quoted"]
