"""Maps of r, of r over its ceiling and of the best layer, for the group and each subject."""
