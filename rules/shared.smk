rule shared_table:
    """Average each pair's shared accuracy over regions.
    Runs: analyses.shared.jobs:gather_shared
    Reads: cache/layouts, cache/recordings, cache/regions, cache/scores
    """
    input:
        plan.inputs("shared_table"),
    output:
        table=report(f"{OUT}/tables/shared.tsv", category="Tables"),
    log:
        f"{OUT}/logs/shared_table.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("shared_table"),
    params:
        job=plan.payload("shared_table"),
    script:
        "../src/run_job.py"


rule shared_maps:
    """Write each pair's shared accuracy as an image in maps/.
    Runs: analyses.shared.jobs:write_shared_maps
    Reads: cache/layouts, cache/scores
    Writes: maps
    """
    input:
        plan.inputs("shared_maps"),
    output:
        touch(plan.mark("shared_maps")),
    log:
        f"{OUT}/logs/shared_maps/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("shared_maps"),
    params:
        job=plan.payload("shared_maps"),
    script:
        "../src/run_job.py"
