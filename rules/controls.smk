rule control_design:
    """Put a model's designs beside those of its controls.
    Runs: analyses.controls.design:add_controls
    Reads: cache/alignments, cache/designs, cache/embeddings, cache/scores
    Writes: cache/control_designs
    """
    input:
        plan.inputs("control_design"),
    output:
        touch(plan.mark("control_design")),
    log:
        f"{OUT}/logs/control_design/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("control_design"),
    params:
        job=plan.payload("control_design"),
    script:
        "../src/run_job.py"


rule controls:
    """Fit a model, its controls, and both by banded ridge.
    Runs: analyses.controls.jobs:fit_with_controls
    Reads: cache/alignments, cache/control_designs, cache/decompositions, cache/recordings
    Writes: cache/controls
    """
    input:
        plan.inputs("controls"),
    output:
        touch(plan.mark("controls")),
    log:
        f"{OUT}/logs/controls/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: plan.spare_threads("controls")
    resources:
        **plan.resources("controls"),
    params:
        job=plan.payload("controls"),
    script:
        "../src/run_job.py"


rule control_tables:
    """Split the explained variance into unique and shared.
    Runs: analyses.controls.tables:gather_variances
    Reads: cache/controls, cache/layouts, cache/recordings, cache/regions
    """
    input:
        plan.inputs("control_tables"),
    output:
        table=report(f"{OUT}/tables/controls.tsv", category="Tables"),
        group=report(f"{OUT}/tables/controls_group.tsv", category="Tables"),
        folder=directory(f"{OUT}/channels/controls"),
    log:
        f"{OUT}/logs/control_tables.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("control_tables"),
    params:
        job=plan.payload("control_tables"),
    script:
        "../src/run_job.py"
