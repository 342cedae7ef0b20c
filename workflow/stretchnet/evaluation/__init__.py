"""Tests a method on a user's images, and writes the metrics, the predictions and the page."""
