"""The predictors that the stack weighs. Each answers a `Question` with an `Opinion`."""
