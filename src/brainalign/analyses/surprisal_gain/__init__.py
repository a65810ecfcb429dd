"""What surprisal adds to the usual predictors of a response to a word."""
