"""What the rules need around the library: a run's plan, its jobs' costs and their identities."""
