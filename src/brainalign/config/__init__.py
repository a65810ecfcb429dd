"""The config's schema and its validation."""
