"""From config.yaml and a preset to typed settings. Nothing after this sees the raw keys."""
