"""CSV and TSV files, into whose bytes new cells are spliced."""
