"""Parquet files, whose types and nulls are taken at their word."""
