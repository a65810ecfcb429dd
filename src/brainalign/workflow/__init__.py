"""What the rules need while Snakemake reads them. Imports no numerical library."""
