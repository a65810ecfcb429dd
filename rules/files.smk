# Getting files from the network, and simulating them.


rule download:
    """Fetch the files of a public data set, and verify them.
    Runs: study.jobs.download:download
    Writes: blimp, cola, dataset, marvin_linzen, syntaxgym, ud_ewt
    """
    input:
        plan.inputs("download"),
    output:
        touch(plan.mark("download")),
    log:
        f"{OUT}/logs/download/{{tasks}}.log",
    priority: 2
    localrule: True
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("download"),
    params:
        job=plan.payload("download"),
    script:
        "../src/run_job.py"


rule convert:
    """Turn a published file into those that a study reads.
    Runs: datasets.lebel_components:convert, datasets.public_tables:restore_first_words
    Reads: dataset
    Writes: dataset
    """
    input:
        plan.inputs("convert"),
    output:
        touch(plan.mark("convert")),
    log:
        f"{OUT}/logs/convert/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("convert"),
    params:
        job=plan.payload("convert"),
    script:
        "../src/run_job.py"


rule absent:
    """Say how to get a data set that cannot be downloaded. A dry run needs none of it.
    Runs: study.jobs.download:advise
    Writes: dataset
    """
    input:
        plan.inputs("absent"),
    output:
        touch(plan.mark("absent")),
    log:
        f"{OUT}/logs/absent/{{tasks}}.log",
    priority: 3
    localrule: True
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("absent"),
    params:
        job=plan.payload("absent"),
    script:
        "../src/run_job.py"


rule simulate:
    """Write the words, the anatomy or the recordings of a SIMULATED data set.
    Runs: study.jobs.simulate:plant_regions, study.jobs.simulate:simulate_epochs,
        study.jobs.simulate:simulate_fmri, study.jobs.simulate:time_story
    Reads: cache/embeddings, cache/words.npz, dataset
    Writes: dataset
    """
    input:
        plan.inputs("simulate"),
    output:
        touch(plan.mark("simulate")),
    log:
        f"{OUT}/logs/simulate/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("simulate"),
    params:
        job=plan.payload("simulate"),
    script:
        "../src/run_job.py"


rule prefetch:
    """Get the environments, models and data, so that later jobs need no network.
    Runs: study.jobs.prefetch:fetch_the_rest
    """
    input:
        plan.inputs("prefetch"),
    log:
        f"{OUT}/logs/prefetch.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("prefetch"),
    params:
        job=plan.payload("prefetch"),
    script:
        "../src/run_job.py"


rule prefetch_environment:
    """Make Snakemake create an environment.
    Runs: study.jobs.prefetch:enter_environment
    Writes: logs
    """
    input:
        plan.inputs("prefetch_environment"),
    output:
        touch(plan.mark("prefetch_environment")),
    log:
        f"{OUT}/logs/prefetch_environment/{{tasks}}.log",
    localrule: True
    conda:
        plan.environment("prefetch_environment")
    threads: 1
    resources:
        **plan.resources("prefetch_environment"),
    params:
        job=plan.payload("prefetch_environment"),
    script:
        "../src/run_job.py"


rule prefetch_model:
    """Download models into their library's cache.
    Runs: study.jobs.prefetch:fetch_model
    Reads: cache/models
    Writes: logs
    """
    input:
        plan.inputs("prefetch_model"),
    output:
        touch(plan.mark("prefetch_model")),
    log:
        f"{OUT}/logs/prefetch_model/{{tasks}}.log",
    localrule: True
    conda:
        plan.environment("prefetch_model")
    threads: 1
    resources:
        **plan.resources("prefetch_model"),
    params:
        job=plan.payload("prefetch_model"),
    script:
        "../src/run_job.py"


# Jobs of several tasks show Snakemake only a mark. These two let what they write be asked for.
rule stored_file:
    """Wait for the job that writes a file."""
    input:
        plan.maker,
    output:
        update(f"{OUT}/{{path}}"),
    wildcard_constraints:
        path=plan.stored_paths(are_files=True),
    localrule: True


rule stored_folder:
    """Wait for the job that writes a folder."""
    input:
        plan.maker,
    output:
        update(directory(f"{OUT}/{{path}}")),
    wildcard_constraints:
        path=plan.stored_paths(are_files=False),
    localrule: True


rule responses:
    """Part a table of responses or trials into its stimuli and each subject's matrix.
    Runs: study.jobs.responses:split_table, study.jobs.trials:split_trials
    Reads: dataset
    Writes: dataset
    """
    input:
        plan.inputs("responses"),
    output:
        touch(plan.mark("responses")),
    log:
        f"{OUT}/logs/responses/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("responses"),
    params:
        job=plan.payload("responses"),
    script:
        "../src/run_job.py"
