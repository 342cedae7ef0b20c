"""Fetches, loads and runs a network that others trained. PyTorch is imported only on use."""
