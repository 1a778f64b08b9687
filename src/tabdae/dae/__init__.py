"""Corruption, networks, losses, training and metrics. No pandas."""
