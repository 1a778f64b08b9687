"""The public estimator, over a module for each thing that it offers."""
