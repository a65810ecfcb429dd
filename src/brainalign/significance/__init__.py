"""Which channels are predicted above chance."""
