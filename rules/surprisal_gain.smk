rule surprisal_gain:
    """Find what surprisal adds to length, frequency and position."""
    input:
        plan.inputs("surprisal_gain"),
    output:
        table=f"{OUT}/tables/surprisal_gain.tsv",
        means=report(f"{OUT}/tables/surprisal_gain_group.tsv", category="Tables"),
    log:
        f"{OUT}/logs/surprisal_gain.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("surprisal_gain"),
    params:
        job=plan.payload("surprisal_gain"),
    script:
        "../src/run_job.py"
