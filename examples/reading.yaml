# Real ERP amplitudes, eye movements and self-paced reading times for 205 sentences, as means over
# readers (Frank et al., 2013 and 2015). docs/reading.md says how to bring a table of your own.
# The data are downloaded; docs/data.md has their source.
output: results/reading

dataset:
  kind: ucl
  responses: [N400, P600, RTfirstpass, RTgopast, self_paced_reading_time]

models:
  surprisal: {kind: surprisal, source: openai-community/gpt2}
  gpt2: {source: openai-community/gpt2, layers: [0, 4, 8, 12], contexts: [full]}

encoding:
  delays: [0] # [0, 1] adds the spill-over from the word before.

controls: [length, frequency, position]
surprisal_gain: {frequency_column: Subtlex_log10}
