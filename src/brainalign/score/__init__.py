"""Searchlight accuracy and correlation on held-out samples."""
