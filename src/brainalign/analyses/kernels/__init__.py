"""The kernels of a temporal response function."""
