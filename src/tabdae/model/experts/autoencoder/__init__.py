"""The denoising autoencoder: a Gaussian's guess at each hidden cell, corrected by networks."""
