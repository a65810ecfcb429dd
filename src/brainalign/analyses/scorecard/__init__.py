"""Each model at a layer that is chosen on training data: beside its rivals, or in its family."""
