"""Kernel shards, their average and the arc-cosine kernel."""
