# Unverified copies whose faults are known, by the `data.digest` in their records.

1be9ddd20257e29b: {kind: lossy, fault: its images went through JPEG at quality 75}  # small NORB
