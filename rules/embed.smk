rule describe_model:
    """Find a model's depth and revision."""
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


rule checked:
    """Hold back all embedding until the quick checks have passed.

    A failed job loses its output, so the checks cannot be inputs of `embed` themselves:
    a mistyped layer would cost the embeddings.
    """
    input:
        expand(paths.alignment, timeline=study.timelines),
        expand(paths.selection, model=study.models),
    output:
        touch(paths.checked),
    log:
        paths.log("checked"),
    localrule: True
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=100,


rule embed:
    """Store every layer of one model at one context."""
    input:
        words=paths.words,
        description=paths.description,
        checked=ancient(paths.checked),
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
        step=lambda w: step("embed", context=int(w.context)),
    script:
        "../src/run_step.py"
