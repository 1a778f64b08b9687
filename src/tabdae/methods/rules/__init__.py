"""The Model Explanation System (Turner, 2016): a simple rule for any black box's decision.

The rule for a row is the condition E, among those true of the row, with the greatest score
P(E | the same decision) − P(E | any other decision). Both shares are estimated once, from samples.
"""

from tabdae.methods.rules.book import sample_size
from tabdae.methods.rules.explainer import Explanation, RuleExplainer, reasons

__all__ = ["Explanation", "RuleExplainer", "reasons", "sample_size"]
