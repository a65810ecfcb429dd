rule contrasts:
    """Compare layers, contexts, models and kinds of attention.
    Runs: analyses.contrasts.jobs:compare
    Reads: cache/layouts, cache/recordings, cache/regions, cache/scores
    """
    input:
        plan.inputs("contrasts"),
    output:
        table=report(f"{OUT}/tables/contrasts.tsv", category="Tables"),
        best=report(f"{OUT}/tables/best_layers.tsv", category="Tables"),
        folder=directory(f"{OUT}/channels/contrasts"),
        intervals=directory(f"{OUT}/channels/scores"),
    log:
        f"{OUT}/logs/contrasts.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("contrasts"),
    params:
        job=plan.payload("contrasts"),
    script:
        "../src/run_job.py"
