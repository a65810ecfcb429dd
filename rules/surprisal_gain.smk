rule surprisal_gain:
    """Find what surprisal adds to length, frequency and position.
    Runs: analyses.surprisal_gain.jobs:gather_gains
    Reads: cache/alignments, cache/embeddings, dataset
    """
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
