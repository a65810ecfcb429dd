rule rsa:
    """Compare the geometry of layers with that of regions, and of other layers.
    Runs: analyses.rsa.jobs:compare_geometries
    Reads: cache/alignments, cache/embeddings, cache/layouts, cache/models, cache/recordings,
        cache/regions
    """
    input:
        plan.inputs("rsa"),
    output:
        table=report(f"{OUT}/tables/rsa.tsv", category="Tables"),
        group=report(f"{OUT}/tables/rsa_group.tsv", category="Tables"),
        between=f"{OUT}/tables/rsa_layers.tsv",
    log:
        f"{OUT}/logs/rsa.log",
    conda:
        "../envs/analysis.yaml"
    threads: 2
    resources:
        **plan.resources("rsa"),
    params:
        job=plan.payload("rsa"),
    script:
        "../src/run_job.py"
