"""Similar rows, lent by the caller, as a second opinion beside the networks."""
