rule explanation_model:
    """Fit each region's mean for one subject, and check its phrases on the test runs.
    Runs: analyses.explanations.fitting:fit_targets
    Reads: cache/alignments, cache/designs, cache/embeddings, cache/recordings, cache/regions,
        cache/words.npz
    Writes: cache/explanations
    """
    input:
        plan.inputs("explanation_model"),
    output:
        touch(plan.mark("explanation_model")),
    log:
        f"{OUT}/logs/explanation_model/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: plan.spare_threads("explanation_model")
    resources:
        **plan.resources("explanation_model"),
    params:
        job=plan.payload("explanation_model"),
    script:
        "../src/run_job.py"


rule explanation_ranking:
    """Rank the study's or the user's phrases by their predicted response.
    Runs: analyses.explanations.ranking:rank_phrases
    Reads: cache/embeddings, cache/explanations, cache/models, cache/words.npz
    Writes: cache/explanations
    """
    input:
        plan.inputs("explanation_ranking"),
    output:
        touch(plan.mark("explanation_ranking")),
    log:
        f"{OUT}/logs/explanation_ranking/{{tasks}}.log",
    conda:
        plan.environment("explanation_ranking")
    threads: plan.spare_threads("explanation_ranking")
    resources:
        **plan.resources("explanation_ranking"),
    params:
        job=plan.payload("explanation_ranking"),
    script:
        "../src/run_job.py"


rule explanation_tables:
    """List the phrases, with the verdict of each list's check.
    Runs: analyses.explanations.tables:write_tables
    Reads: cache/explanations
    """
    input:
        plan.inputs("explanation_tables"),
    output:
        table=report(f"{OUT}/tables/explanations.tsv", category="Tables"),
        checks=report(f"{OUT}/tables/explanation_checks.tsv", category="Tables"),
    log:
        f"{OUT}/logs/explanation_tables.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("explanation_tables"),
    params:
        job=plan.payload("explanation_tables"),
    script:
        "../src/run_job.py"
