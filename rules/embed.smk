rule describe_model:
    """Find a model's depth and revision."""
    input:
        history=study.history.start,
    output:
        description=paths.description,
    log:
        paths.log("describe_model", "model"),
    priority: 2
    conda:
        "../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=500,
    params:
        step=lambda w: step(
            "describe_model",
            model=w.model,
            source=study.sources[w.model],
            watch=[study.model_folder(w.model)],
        ),
    script:
        "../src/run_step.py"


rule select_layers:
    """Check that the model has the layers asked for."""
    input:
        description=paths.description,
    output:
        selection=paths.selection,
    log:
        paths.log("select_layers", "model"),
    priority: 2
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=500,
    params:
        step=lambda w: step("select_layers", model=w.model, layers=study.models[w.model]["layers"]),
    script:
        "../src/run_step.py"


# Only priority puts the checks first. An `ancient` input would hold this rule back on any number of
# cores, but Snakemake then overlooks its changed params whenever a check is due.
rule embed:
    """Store every layer of one model at one context."""
    input:
        words=paths.words,
        description=paths.description,
    output:
        embeddings=directory(paths.embeddings),
    log:
        paths.log("embed", "model", "attention", "context"),
    conda:
        "../envs/torch.yaml"
    threads: 8
    resources:
        mem_mb=4000,
    params:
        step=lambda w: step("embed", context=int(w.context), watch=[study.model_folder(w.model)]),
    script:
        "../src/run_step.py"
