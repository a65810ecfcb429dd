"""From a config to Snakemake's jobs, knowing which of them are stale, and running one."""
