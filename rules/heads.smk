rule head_designs:
    """Embed with each head, or with one set of heads, made uniform, into cache/heads/designs.
    Runs: analyses.heads.designs:build_designs
    Reads: cache/alignments, cache/heads, cache/models, cache/recordings, cache/words.npz
    Writes: cache/heads
    """
    input:
        plan.inputs("head_designs"),
    output:
        touch(plan.mark("head_designs")),
    log:
        f"{OUT}/logs/head_designs/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: 8
    resources:
        **plan.resources("head_designs"),
    params:
        job=plan.payload("head_designs"),
    script:
        "../src/run_job.py"


rule head_fits:
    """Fit those designs, into cache/heads/scores.
    Runs: analyses.heads.fits:fit_designs
    Reads: cache/alignments, cache/heads, cache/recordings
    Writes: cache/heads
    """
    input:
        plan.inputs("head_fits"),
    output:
        touch(plan.mark("head_fits")),
    log:
        f"{OUT}/logs/head_fits/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: plan.spare_threads("head_fits")
    resources:
        **plan.resources("head_fits"),
    params:
        job=plan.payload("head_fits"),
    script:
        "../src/run_job.py"


rule head_sets:
    """Choose a set of heads on the training data or draw one, into cache/heads/sets.
    Runs: analyses.heads.jobs:choose_at_random, analyses.heads.jobs:choose_heads
    Reads: cache/heads, cache/layouts, cache/recordings, cache/regions
    Writes: cache/heads
    """
    input:
        plan.inputs("head_sets"),
    output:
        touch(plan.mark("head_sets")),
    log:
        f"{OUT}/logs/head_sets/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("head_sets"),
    params:
        job=plan.payload("head_sets"),
    script:
        "../src/run_job.py"


rule head_tables:
    """Gather what each head and each set changes.
    Runs: analyses.heads.jobs:write_tables
    Reads: cache/heads, cache/layouts, cache/recordings, cache/regions
    """
    input:
        plan.inputs("head_tables"),
    output:
        table=report(f"{OUT}/tables/heads.tsv", category="Tables"),
        by_subject=f"{OUT}/tables/head_sets.tsv",
        means=report(f"{OUT}/tables/head_sets_group.tsv", category="Tables"),
    log:
        f"{OUT}/logs/head_tables.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("head_tables"),
    params:
        job=plan.payload("head_tables"),
    script:
        "../src/run_job.py"


rule head_agreement:
    """Score the sentence pairs with one set of heads made uniform, into cache/heads/agreement.
    Runs: analyses.heads.altered:score_agreement
    Reads: cache/agreement, cache/heads, cache/models
    Writes: cache/heads
    """
    input:
        plan.inputs("head_agreement"),
    output:
        touch(plan.mark("head_agreement")),
    log:
        f"{OUT}/logs/head_agreement/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: 8
    resources:
        **plan.resources("head_agreement"),
    params:
        job=plan.payload("head_agreement"),
    script:
        "../src/run_job.py"


rule head_agreement_table:
    """Test each set's agreement against the base network's.
    Runs: analyses.heads.jobs:write_agreement
    Reads: cache/agreement, cache/heads
    """
    input:
        plan.inputs("head_agreement_table"),
    output:
        table=report(f"{OUT}/tables/head_sets_agreement.tsv", category="Tables"),
    log:
        f"{OUT}/logs/head_agreement_table.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("head_agreement_table"),
    params:
        job=plan.payload("head_agreement_table"),
    script:
        "../src/run_job.py"


rule head_network:
    """Save the network with the chosen heads made uniform.
    Runs: analyses.heads.altered:save_network
    Reads: cache/heads, cache/models
    """
    input:
        plan.inputs("head_network"),
    output:
        folder=directory(f"{OUT}/altered_network"),
    log:
        f"{OUT}/logs/head_network.log",
    conda:
        "../envs/torch.yaml"
    threads: 1
    resources:
        **plan.resources("head_network"),
    params:
        job=plan.payload("head_network"),
    script:
        "../src/run_job.py"
