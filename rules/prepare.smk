# These jobs go first, since they are the ones that find faults in the data.


rule words:
    """Read the words."""
    input:
        source=dataset.words,
        history=study.history.start,
    output:
        words=paths.words,
        table=paths.table("words"),
    log:
        paths.log("words"),
    priority: 2
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=500,
    params:
        step=step("words", dataset=brain.kind, watch=brain.own_files(dataset.words)),
    script:
        "../src/run_step.py"


rule align:
    """Find each word's sample, and check that the recording covers the words."""
    input:
        words=paths.words,
    output:
        alignment=paths.alignment,
    log:
        paths.log("align", "timeline"),
    priority: 2
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=500,
    params:
        step=lambda w: step(
            "align",
            timeline=brain.timelines[w.timeline],
            recordings=dataset.settings.get("recordings", "the simulated recordings"),
            **study.settings("encoding", "folds", "gap", "delays"),
        ),
    script:
        "../src/run_step.py"


rule prepare:
    """Trim, filter and z-score one recording."""
    input:
        source=lambda w: dataset.recordings[w.subject],
        mask=dataset.mask or [],
        history=study.history.start,
    output:
        recording=paths.recording,
    log:
        paths.log("prepare", "subject"),
    priority: 1
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=lambda w, input: 1000 + int(6 * input.size_mb),
    params:
        step=lambda w: step(
            "prepare",
            timeline=brain.timelines[brain.timeline_of(w.subject)],
            high_pass=dataset.settings["high_pass"],
            folds=study.config["encoding"]["folds"],
            watch=brain.own_files(dataset.recordings[w.subject], dataset.mask),
        ),
    script:
        "../src/run_step.py"
