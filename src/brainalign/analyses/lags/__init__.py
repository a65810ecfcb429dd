"""r by lag around the onset of a word, for each electrode, with a test over all lags."""
