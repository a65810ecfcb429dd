"""Tuning a network on recordings, through low-rank adapters and a cross-fitted ridge head."""
