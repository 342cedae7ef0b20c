"""The matrix A, learned without labels, and the random weights stretched from it."""
