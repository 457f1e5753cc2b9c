"""Compiled loops over products of sparse matrices."""
