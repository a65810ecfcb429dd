# These jobs go first, since they are the ones that find faults in the data.


rule words:
    """Read the distinct stories.
    Runs: study.jobs.words:read_stories
    Reads: dataset
    """
    input:
        plan.inputs("words"),
    output:
        words=f"{OUT}/cache/words.npz",
        table=f"{OUT}/tables/words.tsv",
    log:
        f"{OUT}/logs/words.log",
    priority: 2
    localrule: True
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("words"),
    params:
        job=plan.payload("words"),
    script:
        "../src/run_job.py"


rule align:
    """Place the words on each timeline, and check that they are covered.
    Runs: study.jobs.words:align_words
    Reads: cache/layouts, cache/words.npz, dataset
    Writes: cache/alignments
    """
    input:
        plan.inputs("align"),
    output:
        touch(plan.mark("align")),
    log:
        f"{OUT}/logs/align/{{tasks}}.log",
    priority: 2
    localrule: True
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("align"),
    params:
        job=plan.payload("align"),
    script:
        "../src/run_job.py"


rule recording_size:
    """Read the headers of MEG, EEG or iEEG, to tell how much memory `prepare` needs.
    Runs: study.jobs.recording_size:measure_recording
    Writes: cache/recording_sizes
    """
    input:
        plan.inputs("recording_size"),
    output:
        touch(plan.mark("recording_size")),
    log:
        f"{OUT}/logs/recording_size/{{tasks}}.log",
    priority: 1
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("recording_size"),
    params:
        job=plan.payload("recording_size"),
    script:
        "../src/run_job.py"


rule prepare:
    """Read and clean each subject's runs.
    Runs: study.jobs.trials:prepare_trials,
        study.jobs.prepare:prepare_fmri, study.jobs.prepare_sensors:prepare_continuous,
        study.jobs.prepare_sensors:prepare_epochs, study.jobs.responses:prepare_responses
    Reads: cache/recording_sizes, dataset
    Writes: cache/layouts, cache/recordings
    """
    input:
        plan.inputs("prepare"),
    output:
        touch(plan.mark("prepare")),
    log:
        f"{OUT}/logs/prepare/{{tasks}}.log",
    priority: 1
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("prepare"),
    params:
        job=plan.payload("prepare"),
    script:
        "../src/run_job.py"


rule quality:
    """Count the words and channels that were left out, and check the folds.
    Runs: study.jobs.quality:check_quality
    Reads: cache/alignments, cache/layouts, cache/recordings
    """
    input:
        plan.inputs("quality"),
    output:
        table=f"{OUT}/tables/quality.tsv",
    log:
        f"{OUT}/logs/quality.log",
    priority: 1
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("quality"),
    params:
        job=plan.payload("quality"),
    script:
        "../src/run_job.py"


rule regions:
    """Find each subject's space, and the channels of each region.
    Runs: study.jobs.regions:find_regions
    Reads: cache/layouts, cache/recordings, dataset, tables
    """
    input:
        plan.inputs("regions"),
    output:
        folder=directory(f"{OUT}/cache/regions"),
        table=f"{OUT}/tables/regions.tsv",
    log:
        f"{OUT}/logs/regions.log",
    priority: 1
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("regions"),
    params:
        job=plan.payload("regions"),
    script:
        "../src/run_job.py"


rule check_plots:
    """Draw each subject's words against the samples.
    Runs: study.jobs.check:draw_coverage
    Reads: cache/alignments, cache/layouts, cache/recordings, cache/words.npz
    """
    input:
        plan.inputs("check_plots"),
    output:
        folder=directory(f"{OUT}/check"),
    log:
        f"{OUT}/logs/check_plots.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("check_plots"),
    params:
        job=plan.payload("check_plots"),
    script:
        "../src/run_job.py"


rule check:
    """Read everything, fit nothing, and say what was found.
    Runs: study.jobs.check:say_what_was_read
    """
    input:
        plan.inputs("check"),
    log:
        f"{OUT}/logs/check.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("check"),
    params:
        job=plan.payload("check"),
    script:
        "../src/run_job.py"
