"""The phrases that a fitted model predicts to drive or suppress a region, checked on test runs."""
