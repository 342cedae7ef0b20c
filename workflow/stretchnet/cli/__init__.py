"""The command `stretchnet`."""
