rule lag_tables:
    """Gather each electrode's r by lag, and test it over all lags.
    Runs: analyses.lags.jobs:gather_lags
    Reads: cache/controls, cache/layouts, cache/recordings, cache/regions, cache/scores,
        cache/time_shift
    """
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
