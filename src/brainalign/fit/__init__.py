"""Ridge regression with one penalty per channel."""
