rule suite_items:
    """Read the test suites, and check their predictions.
    Runs: analyses.suites.file:read_suites
    Reads: syntaxgym
    """
    input:
        plan.inputs("suite_items"),
    output:
        suites=f"{OUT}/cache/suites/suites.json",
    log:
        f"{OUT}/logs/suite_items.log",
    priority: 2
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("suite_items"),
    params:
        job=plan.payload("suite_items"),
    script:
        "../src/run_job.py"


rule suite_scores:
    """Find each region's surprisal under each variant of a network.
    Runs: analyses.suites.scoring:score_suites
    Reads: cache/models, cache/suites
    Writes: cache/suites
    """
    input:
        plan.inputs("suite_scores"),
    output:
        touch(plan.mark("suite_scores")),
    log:
        f"{OUT}/logs/suite_scores/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: 8
    resources:
        **plan.resources("suite_scores"),
    params:
        job=plan.payload("suite_scores"),
    script:
        "../src/run_job.py"


rule suite_tables:
    """Count the items whose predictions hold.
    Runs: analyses.suites.tables:write_tables
    Reads: cache/suites
    """
    input:
        plan.inputs("suite_tables"),
    output:
        table=report(f"{OUT}/tables/suites.tsv", category="Tables"),
        by_prediction=f"{OUT}/tables/suite_predictions.tsv",
        by_region=f"{OUT}/tables/suite_regions.tsv",
    log:
        f"{OUT}/logs/suite_tables.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("suite_tables"),
    params:
        job=plan.payload("suite_tables"),
    script:
        "../src/run_job.py"
