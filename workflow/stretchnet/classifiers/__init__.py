"""Kernel machines, with C chosen on training data."""
