rule lag_tables:
    """Gather each electrode's r by lag, and test it over all lags."""
    input:
        plan.inputs("lag_tables"),
    output:
        table=report(f"{OUT}/tables/lags.tsv", category="Tables"),
        electrodes=report(f"{OUT}/tables/electrodes.tsv", category="Tables"),
    log:
        f"{OUT}/logs/lag_tables.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("lag_tables"),
    params:
        job=plan.payload("lag_tables"),
    script:
        "../src/run_job.py"
