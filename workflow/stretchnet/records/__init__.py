"""What each experiment measured, and the archive of published records."""
