"""Compiled loops over the cells of large tables."""
