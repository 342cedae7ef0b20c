"""The network of both papers: its description, its plain layers and its fast path."""
