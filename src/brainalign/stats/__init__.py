"""Tests, intervals and noise ceilings, as functions of arrays."""
