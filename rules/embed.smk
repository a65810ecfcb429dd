# Only priority puts the checks first. An `ancient` input would hold this rule back on any number of
# cores, but Snakemake then overlooks its changed params whenever a check is due.
rule embed:
    """Store every layer of one model at one context: as learned, or each made uniform."""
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
        step=lambda w: step(
            "embed",
            context=int(w.context),
            uniform=study.uniform(w.model) if w.attention == "uniform" else None,
            watch=[study.model_folder(w.model)],
        ),
    script:
        "../src/run_step.py"
