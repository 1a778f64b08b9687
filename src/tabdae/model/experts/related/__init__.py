"""The expert that consults related rows: the same subject's, and others at the same time."""
