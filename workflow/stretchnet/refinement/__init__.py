"""Supervised refinement of a whole network, by stochastic gradient descent."""
