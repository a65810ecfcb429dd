# The voxels of three people who listen to 84 stories, OpenNeuro ds003020 (LeBel et al., 2023).
# Checked against the real file names, but run on simulated recordings only. See docs/data.md.
output: results/lebel_voxels

dataset:
  kind: lebel
  folder: ds003020
  subjects: [UTS01, UTS02, UTS03] # UTS04 to UTS09 heard fewer stories.

models:
  gpt2: {source: openai-community/gpt2, layers: [8], contexts: [full]}

encoding:
  test_runs: [wheretheressmoke] # All nine heard it. UTS09 lacks fromboyhoodtofatherhood.
  inner_folds: 5
