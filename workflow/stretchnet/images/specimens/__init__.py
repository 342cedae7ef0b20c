"""Finds which of a user's images show one specimen, so that no split divides them."""
