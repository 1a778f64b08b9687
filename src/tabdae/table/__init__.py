"""Files, column kinds, and frames to arrays and back. No torch."""
