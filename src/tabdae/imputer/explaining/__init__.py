"""Why the imputer predicts what it does, as a simple rule and a sentence for each row."""

from tabdae.imputer.explaining.explanations import explain

__all__ = ["explain"]
