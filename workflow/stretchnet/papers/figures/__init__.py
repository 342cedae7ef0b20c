"""Figures, which are plotted from records alone."""
