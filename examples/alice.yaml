# Real fMRI: 26 people listen to the first chapter of Alice in Wonderland.
# Brennan, Stabler, Van Wagenen, Luh & Hale (2016), CC BY 4.0.
output: results/alice

dataset:
  kind: alice
  folder: null # a local copy; null downloads the data

models:
  bert:
    source: google-bert/bert-base-uncased
    layers: all
    contexts: [1, 10]
