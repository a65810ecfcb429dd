rule probe_items:
    """Read a task's training and test sentences.
    Runs: analyses.probes.items:read_examples
    Reads: cola, ud_ewt
    Writes: cache/probes
    """
    input:
        plan.inputs("probe_items"),
    output:
        touch(plan.mark("probe_items")),
    log:
        f"{OUT}/logs/probe_items/{{tasks}}.log",
    priority: 2
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("probe_items"),
    params:
        job=plan.payload("probe_items"),
    script:
        "../src/run_job.py"


rule probe_scores:
    """Fit and test a task's probe on each layer and variant of a network.
    Runs: analyses.probes.scoring:score_task
    Reads: cache/models, cache/probes
    Writes: cache/probes
    """
    input:
        plan.inputs("probe_scores"),
    output:
        touch(plan.mark("probe_scores")),
    log:
        f"{OUT}/logs/probe_scores/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: 8
    resources:
        **plan.resources("probe_scores"),
    params:
        job=plan.payload("probe_scores"),
    script:
        "../src/run_job.py"


rule probe_table:
    """Gather the scores of all probes.
    Runs: analyses.probes.present:write_table
    Reads: cache/probes
    """
    input:
        plan.inputs("probe_table"),
    output:
        table=report(f"{OUT}/tables/probes.tsv", category="Tables"),
    log:
        f"{OUT}/logs/probe_table.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("probe_table"),
    params:
        job=plan.payload("probe_table"),
    script:
        "../src/run_job.py"
