"""Our speed beside a peer's."""
