rule scorecard:
    """Set each model's chosen layer beside its rivals, and beside the other models.
    Runs: analyses.scorecard.jobs:write_scorecard
    Reads: cache/alignments, cache/designs, cache/layouts, cache/models, cache/recordings,
        cache/regions, cache/scores, cache/words.npz
    """
    input:
        plan.inputs("scorecard"),
    output:
        table=report(f"{OUT}/tables/scorecard.tsv", category="Tables"),
        differences=report(f"{OUT}/tables/scorecard_differences.tsv", category="Tables"),
    log:
        f"{OUT}/logs/scorecard.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("scorecard"),
    params:
        job=plan.payload("scorecard"),
    script:
        "../src/run_job.py"


rule families:
    """Give r by the size and the training step of a family's networks.
    Runs: analyses.scorecard.jobs:write_scorecard
    Reads: cache/alignments, cache/designs, cache/layouts, cache/models, cache/recordings,
        cache/regions, cache/scores, cache/words.npz
    """
    input:
        plan.inputs("families"),
    output:
        table=report(f"{OUT}/tables/families.tsv", category="Tables"),
        differences=report(f"{OUT}/tables/families_differences.tsv", category="Tables"),
    log:
        f"{OUT}/logs/families.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("families"),
    params:
        job=plan.payload("families"),
    script:
        "../src/run_job.py"
