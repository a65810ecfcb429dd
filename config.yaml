# A demonstration on SIMULATED fMRI: two subjects read a story of 1,600 words.
# Some regions follow single words, some follow longer context, and the rest nothing.
# For your own data, start from `brainalign init --example own`. docs/config.md lists every key.
output: results

dataset:
  kind: simulated
  subjects: [simulated-1, simulated-2]

models:
  bert: # a name of your choice
    source: google-bert/bert-base-uncased # a model on Hugging Face, or a folder
    layers: [0, 1, 6, 9] # or all; 0 is the word embedding
    contexts: [1, 10] # the words that the model reads for each word
    uniform_attention: [6] # each of these layers is also scored with its attention made uniform

encoding:
  components: 10 # as in the paper, which is quick. Without this line, the training data choose.
  keep_fits: false # It saves disk space. Keep them to try other scoring settings without a refit.

scoring:
  trials: 300
  radius: 9 # of the searchlight, in mm; the simulated voxels are 6 mm wide

figures:
  threshold: 0.8 # The signal is so strong that nearly all of it is significant for every layer.

# A sample of sentences from our own templates, NOT the published set: for that, --example table1.
agreement:
  model: bert
  items:
    kind: generated
  per_condition: 10
