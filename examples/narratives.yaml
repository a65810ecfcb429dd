# The story "Pieman" of Narratives (Nastase et al., 2021). The derivatives and the words' times are
# in its authors' DataLad release, not on OpenNeuro. docs/data.md says how to fetch them.
# Checked against the real file names, but run on simulated recordings only.
output: results/narratives

dataset:
  kind: bids
  folder: narratives/derivatives/fmriprep
  task: pieman
  space: fsaverage6
  words: narratives/stimuli/gentle/{task}/align.csv
  # The authors exclude 001, 021, 022, 038, 056, 068, 069, and the second runs of 013 and 014.
  subjects: ["007", "009", "017"]
  tr: 1.5
  start_time: 0 # Pieman's audio starts with the scan, and Gentle times the words from there.
  confounds: [trans_x, trans_y, trans_z, rot_x, rot_y, rot_z, csf, white_matter]

models:
  gpt2: {source: openai-community/gpt2, layers: [0, 8], contexts: [10]}
