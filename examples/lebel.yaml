# Real fMRI: two people listen to 101 stories. LeBel et al. (2023), CC0.
# This copy holds 200 principal components of each listener's voxels; see docs/data.md.
# For the voxels of OpenNeuro's ds003020, which has other stories, see lebel_voxels.yaml.
# The data are downloaded; docs/data.md has their source and licence.
output: results/lebel

dataset:
  kind: lebel_components

models:
  distilgpt2:
    source: distilbert/distilgpt2
    layers: [4]
    contexts: [full]
  word_rate: {kind: properties, properties: [rate]}

encoding:
  test_runs: [fromboyhoodtofatherhood, onapproachtopluto, wheretheressmoke]
  inner_folds: 5

learning_curve: {for: [distilgpt2]}
