rule ceiling:
    """Set r beside the ceiling of a subject's repeats, or of the other subjects' mean.
    Runs: analyses.ceiling.jobs:set_beside_ceiling
    Reads: cache/alignments, cache/layouts, cache/recordings, cache/regions, cache/scores
    """
    input:
        plan.inputs("ceiling"),
    output:
        table=report(f"{OUT}/tables/ceiling.tsv", category="Tables"),
        group=report(f"{OUT}/tables/ceiling_group.tsv", category="Tables"),
        folder=directory(f"{OUT}/channels/ceiling"),
    log:
        f"{OUT}/logs/ceiling.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("ceiling"),
    params:
        job=plan.payload("ceiling"),
    script:
        "../src/run_job.py"
