# Real ERP amplitudes, eye movements and self-paced reading times for 205 sentences, as means over
# readers (Frank et al., 2013 and 2015). docs/reading.md says how to bring a table of your own.
# The data are not shipped. Put in the paths of your own copy; docs/data.md names the source.
output: results/reading

dataset:
  kind: responses
  table: ../shared/data/ucl_reading/words.tsv
  responses: [N400, P600, RTfirstpass, RTgopast, self_paced_reading_time]
  word_column: word
  text_column: sentence
  position_column: position
  # subject_column: reader # for a table with a row for each reader and word

models:
  surprisal: {kind: surprisal, source: openai-community/gpt2}
  gpt2: {source: openai-community/gpt2, layers: [0, 4, 8, 12], contexts: [full]}

encoding:
  delays: [0] # [0, 1] adds the spill-over from the word before.

controls: [length, frequency, position]
surprisal_gain: {frequency_column: Subtlex_log10}
