"""Which cell of a row is worth measuring next, learned by a DRRN that plays against the model."""

from tabdae.imputer.advising.advisor import Advisor

__all__ = ["Advisor"]
