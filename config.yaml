# A demonstration on SIMULATED fMRI: three subjects read a story of 1,600 words.
# Some regions follow single words, some follow longer context, and the rest nothing.
# docs/config.md lists every key. A config given with --configfile replaces this one.
output: results

dataset:
  kind: simulated

models:
  bert:
    source: google-bert/bert-base-uncased
    layers: all
    contexts: [1, 10]

scoring:
  radius: 9 # mm; the simulated voxels are 6 mm wide
