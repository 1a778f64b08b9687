"""The library's model: networks that correct a Gaussian's guess at each hidden cell."""
