"""Methods that stand alone and know nothing of tables."""
