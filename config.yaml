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
    uniform_attention: [1, 2, 6, 11] # each is also scored with its attention made uniform

scoring:
  radius: 9 # mm; the simulated voxels are 6 mm wide

figures:
  threshold: 0.8 # The signal is so strong that nearly all of it is significant for every layer.

# A sample of sentences from our own templates, NOT the published set: see examples/table1.yaml.
agreement:
  model: bert
  items:
    kind: generated
  per_condition: 50
