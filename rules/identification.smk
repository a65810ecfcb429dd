rule identification:
    """Rank all predicted test passages for each recorded one.
    Runs: analyses.identification.compute:rank_passages
    Reads: cache/alignments, cache/decompositions, cache/designs, cache/fits, cache/recordings
    Writes: cache/identification
    """
    input:
        plan.inputs("identification"),
    output:
        touch(plan.mark("identification")),
    log:
        f"{OUT}/logs/identification/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: plan.spare_threads("identification")
    resources:
        **plan.resources("identification"),
    params:
        job=plan.payload("identification"),
    script:
        "../src/run_job.py"


rule identification_tables:
    """Give the shares of passages that were identified, beside word rate's.
    Runs: analyses.identification.tables:write_tables
    Reads: cache/identification
    """
    input:
        plan.inputs("identification_tables"),
    output:
        table=report(f"{OUT}/tables/identification.tsv", category="Tables"),
        by_length=report(f"{OUT}/tables/identification_by_length.tsv", category="Tables"),
    log:
        f"{OUT}/logs/identification_tables.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("identification_tables"),
    params:
        job=plan.payload("identification_tables"),
    script:
        "../src/run_job.py"
