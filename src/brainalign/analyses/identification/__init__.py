"""Which of all test passages a recording is of (Tang et al., 2023)."""
