rule learning_curve:
    """Gather r by the number of training runs.
    Runs: analyses.learning_curve.jobs:gather_curves
    Reads: cache/alignments, cache/layouts, cache/recordings, cache/regions, cache/scores
    """
    input:
        plan.inputs("learning_curve"),
    output:
        table=report(f"{OUT}/tables/learning_curve.tsv", category="Tables"),
        group=report(f"{OUT}/tables/learning_curve_group.tsv", category="Tables"),
    log:
        f"{OUT}/logs/learning_curve.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("learning_curve"),
    params:
        job=plan.payload("learning_curve"),
    script:
        "../src/run_job.py"
