# Every rule runs in the current environment: snakemake --workflow-profile no-conda
rerun-incomplete: true
scheduler: greedy
