from brainalign.simulate.story import STORY_FILE

if brain.kind == "simulated":

    rule simulate_stimulus:
        """Time the words of the story."""
        input:
            story=STORY_FILE,
            history=study.history.start,
        output:
            words=dataset.words,
        log:
            paths.log("simulate_stimulus"),
        conda:
            "../envs/analysis.yaml"
        threads: 1
        resources:
            mem_mb=500,
        params:
            step=step("simulate_stimulus", tr=dataset.settings["tr"]),
        script:
            "../src/run_step.py"

    rule simulate_anatomy:
        """Plant regions in MNI grey matter."""
        input:
            history=study.history.start,
        output:
            mask=dataset.mask,
            regions=dataset.regions,
            planted=os.path.join(paths.dataset, "planted.nii.gz"),
        log:
            paths.log("simulate_anatomy"),
        conda:
            "../envs/analysis.yaml"
        threads: 1
        resources:
            mem_mb=1000,
        params:
            step=step("simulate_anatomy"),
        script:
            "../src/run_step.py"

    rule simulate_subject:
        """Simulate one reader's fMRI."""
        input:
            words=paths.words,
            embeddings=study.simulation_embeddings(),
            mask=dataset.mask,
            regions=dataset.regions,
        output:
            recording=os.path.join(paths.dataset, "recordings", "{subject}.npy"),
        log:
            paths.log("simulate_subject", "subject"),
        conda:
            "../envs/analysis.yaml"
        threads: 1
        resources:
            mem_mb=1000,
        params:
            step=lambda w: step(
                "simulate_subject",
                subject=w.subject,
                tr=dataset.settings["tr"],
                seed=dataset.settings["seed"],
            ),
        script:
            "../src/run_step.py"
