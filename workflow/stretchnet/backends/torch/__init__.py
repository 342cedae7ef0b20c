"""The back end of PyTorch, for graphics cards."""
