"""From word vectors to one design matrix per fold."""
