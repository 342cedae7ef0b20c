"""What the workflow needs around the library: settings, costs, digests, job plumbing."""
