# Two trained networks against two controls, on the real fMRI of examples/alice.yaml.
output: results/alice_models

dataset:
  kind: alice
  folder: null # a local copy; null downloads the data

models:
  bert:
    source: google-bert/bert-base-uncased
    contexts: [10]
  gpt2:
    source: openai-community/gpt2
    contexts: [10, full]
  bert-untrained:
    source: google-bert/bert-base-uncased
    untrained: true
    contexts: [10]
  word_rate:
    kind: properties
    properties: [rate]
