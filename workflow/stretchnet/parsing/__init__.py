"""Turns settings as people type them into typed objects, for config.yaml and for the commands."""
