rule parts:
    """Split each joined model's r among its parts.
    Runs: analyses.parts.jobs:gather_parts
    Reads: cache/fits, cache/layouts, cache/recordings, cache/regions
    """
    input:
        plan.inputs("parts"),
    output:
        table=report(f"{OUT}/tables/parts.tsv", category="Tables"),
        group=report(f"{OUT}/tables/parts_group.tsv", category="Tables"),
    log:
        f"{OUT}/logs/parts.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("parts"),
    params:
        job=plan.payload("parts"),
    script:
        "../src/run_job.py"
