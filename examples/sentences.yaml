# Real fMRI: the language network's response to each of 1,000 sentences (Tuckute et al., 2024).
# Which sentences drive it? docs/trials.md says how to bring trials of your own.
# The data are downloaded; docs/data.md has their source.
output: results/sentences

dataset: {kind: tuckute}

models:
  distilgpt2: {source: distilbert/distilgpt2, layers: [3], pooling: last}

encoding:
  test_runs: [8, 9, 10] # The last three tenths of the table.

explanations: true
