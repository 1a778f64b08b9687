"""Nearest neighbours, among rows that the caller lends."""
