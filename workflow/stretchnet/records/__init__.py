"""What each experiment measured, and how that compares with the papers."""
