# The story "Pieman" of Narratives, OpenNeuro ds002345 (Nastase et al., 2021).
# Tested on simulated files in that layout only. See docs/data.md.
output: results/narratives

dataset:
  kind: bids
  folder: narratives/derivatives/fmriprep
  task: pieman
  space: fsaverage6
  words: narratives/stimuli/gentle/pieman/align.csv
  subjects: ["001", "002", "003"]
  run_names: ["1"] # These three heard it twice. For subjects with one run, remove this line.
  start_time: 0 # Pieman's audio starts with the scan, and Gentle times the words from there.
  confounds: [trans_x, trans_y, trans_z, rot_x, rot_y, rot_z, csf, white_matter]

models:
  gpt2: {source: openai-community/gpt2, layers: [0, 8], contexts: [10]}
