# The whole grid of Toneva & Wehbe (2019): four networks, every layer, and contexts of 1 to 40 words.
# Their Harry Potter recordings cannot be shipped: docs/data.md says where to fetch them.
output: results/paper

dataset:
  kind: harry_potter
  folder: null # the folder that holds fMRI/ and voxel_neighborhoods/; null allows only a dry run
  # With a mask and an affine for each subject there are maps too; see docs/data.md.

models:
  bert:
    source: google-bert/bert-base-uncased
    contexts: &contexts [1, 5, 10, 15, 20, 25, 30, 35, 40]
    uniform_attention: all
  transformer_xl:
    kind: transformer_xl
    contexts: *contexts
  elmo:
    kind: elmo
    contexts: *contexts
  use:
    kind: use
    contexts: *contexts

# The paper's method. Without these lines, the defaults guard against drift, positions and word rate.
encoding:
  components: 10
  delays: [1, 2, 3, 4]
  standardise: false
significance: {rule: paper}
controls: []

agreement:
  model: bert
  uniform_attention: [1, 2, 3, 4, 5, 6, 11]
  items:
    kind: marvin_linzen
