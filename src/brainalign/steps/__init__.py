"""One module per rule: read its files, call a stage, write its files."""
