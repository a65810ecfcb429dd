rule tune:
    """Tune a network's adapters on the training runs.
    Runs: study.jobs.tune:tune_network
    Reads: cache/alignments, cache/models, cache/recordings, cache/regions, cache/words.npz
    Writes: adapters
    """
    input:
        plan.inputs("tune"),
    output:
        touch(plan.mark("tune")),
    log:
        f"{OUT}/logs/tune/{{tasks}}.log",
    conda:
        "../envs/tuning.yaml"
    threads: 8
    resources:
        **plan.resources("tune"),
    params:
        job=plan.payload("tune"),
    script:
        "../src/run_job.py"


rule tuning_tables:
    """List each subject's gain from tuning, and the search of its settings.
    Runs: analyses.tuning.gains:write_gains
    Reads: adapters, cache/layouts, cache/recordings, cache/regions, cache/scores
    """
    input:
        plan.inputs("tuning_tables"),
    output:
        table=report(f"{OUT}/tables/tuning.tsv", category="Tables"),
        means=report(f"{OUT}/tables/tuning_group.tsv", category="Tables"),
        searches=report(f"{OUT}/tables/tuning_search.tsv", category="Tables"),
    log:
        f"{OUT}/logs/tuning_tables.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("tuning_tables"),
    params:
        job=plan.payload("tuning_tables"),
    script:
        "../src/run_job.py"


rule tuning_tests:
    """Score a tuned or an untuned network on one test of language.
    Runs: analyses.agreement.scoring:score_pairs, analyses.suites.scoring:score_suites,
        analyses.tuning.perplexity:measure_perplexity
    Reads: adapters, cache/agreement, cache/alignments, cache/models, cache/suites, cache/words.npz
    Writes: cache/tuning_tests
    """
    input:
        plan.inputs("tuning_tests"),
    output:
        touch(plan.mark("tuning_tests")),
    log:
        f"{OUT}/logs/tuning_tests/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: 8
    resources:
        **plan.resources("tuning_tests"),
    params:
        job=plan.payload("tuning_tests"),
    script:
        "../src/run_job.py"


rule tuning_language:
    """List what tuning has changed in those tests.
    Runs: analyses.tuning.language:write_changes
    Reads: cache/agreement, cache/suites, cache/tuning_tests
    """
    input:
        plan.inputs("tuning_language"),
    output:
        table=report(f"{OUT}/tables/tuning_language.tsv", category="Tables"),
    log:
        f"{OUT}/logs/tuning_language.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("tuning_language"),
    params:
        job=plan.payload("tuning_language"),
    script:
        "../src/run_job.py"
