# English listeners of Le Petit Prince, OpenNeuro ds003643 (Li et al., 2022).
# Checked against the real file names, but run on simulated recordings only. See docs/data.md.
output: results/petit_prince

dataset:
  kind: bids
  folder: ds003643/derivatives
  task: lppEN
  # Each subject's nine runs have other numbers. {index} is a run's position among them.
  words: ds003643/annotation/EN/lppEN_section{index}.TextGrid
  subjects: [EN057, EN058, EN059]
  tr: 2
  start_time: 0

models:
  gpt2: {source: openai-community/gpt2, layers: [0, 8], contexts: [10]}

encoding:
  folds: runs
