rule residuals:
    """Give the loss in r of each residual model, beside that for random features.
    Runs: analyses.residuals:write_losses
    Reads: cache/layouts, cache/recordings, cache/regions, cache/scores
    """
    input:
        plan.inputs("residuals"),
    output:
        table=report(f"{OUT}/tables/residuals.tsv", category="Tables"),
        means=report(f"{OUT}/tables/residuals_group.tsv", category="Tables"),
    log:
        f"{OUT}/logs/residuals.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("residuals"),
    params:
        job=plan.payload("residuals"),
    script:
        "../src/run_job.py"
