# The claims of Toneva & Wehbe (2019), put to other brains: their Figures 4, 5 and 6 for BERT.
# Real fMRI of two listeners, as in lebel.yaml. docs/measurements.md says which claims hold.
# The data are downloaded; docs/data.md has their source and licence.
output: results/claims

dataset:
  kind: lebel_components
  high_pass: null # The source has removed the drift, and trimmed each story.
  trim: [0, 0]
  run_names: [ # The 25 stories with the fewest words, and the three test stories.
    afatherscover, againstthewind, christmas1940, escapingfromadirediagnosis, forgettingfear,
    golfclubbing, inamoment, jugglingandjesus, learninghumanityfromdogs, metsmagic, myfathershands,
    notontheusualtour, reachingoutbetweenthebars, seedpotatoesofleningrad,
    singlewomanseekingmanwich, superheroesjustforeachother, sweetaspie, tetris, theinterview,
    thesecrettomarriage, theshower, thetiniestbouquet, thetriangleshirtwaistconnection,
    whenmothersbullyback, wildwomenanddancingqueens, fromboyhoodtofatherhood, onapproachtopluto,
    wheretheressmoke
  ]

models:
  bert: &bert
    source: google-bert/bert-base-uncased
    contexts: [1, 5, 10, 15, 25, 40]
    restart_each_run: true
    uniform_attention: all
    dtype: bfloat16 # Remove this line if your processor is slow at it; see docs/performance.md.
  control: # The paper also replaces the value weights. This model makes only the attention uniform.
    <<: *bert
    uniform_values: learned

encoding:
  test_runs: [fromboyhoodtofatherhood, onapproachtopluto, wheretheressmoke]
  inner_folds: 5
  components: 100
  standardise: false # This and the next two keys keep the paper's method.

significance: {rule: paper}
controls: []

contrasts: # Each side is the mean of its layers and contexts.
  middle_less_low:
    - &middle {model: bert, layer: [5, 6, 7, 8], context: [25, 40]}
    - {model: bert, layer: [1, 2, 3, 4], context: [25, 40]}
  middle_less_high:
    - *middle
    - {model: bert, layer: [9, 10, 11, 12], context: [25, 40]}
  ten_words_less_one:
    - {model: bert, layer: &every [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], context: 10}
    - {model: bert, layer: *every, context: 1}
  forty_less_ten_deep:
    - {model: bert, layer: [9, 10, 11, 12], context: 40}
    - {model: bert, layer: [9, 10, 11, 12], context: 10}
  forty_less_ten_middle:
    - {model: bert, layer: [5, 6, 7, 8], context: 40}
    - {model: bert, layer: [5, 6, 7, 8], context: 10}
  forty_less_ten_first:
    - {model: bert, layer: 1, context: 40}
    - {model: bert, layer: 1, context: 10}
  uniform_less_learned:
    - &uniform_shallow {model: bert, attention: uniform, layer: [1, 2, 3, 4, 5, 6], context: [5, 10, 15, 25]}
    - &shallow {<<: *uniform_shallow, attention: learned}
  control_less_learned: [{<<: *uniform_shallow, model: control}, *shallow]
  uniform_less_learned_deep:
    - &uniform_deep {<<: *uniform_shallow, layer: [7, 8, 9, 10, 11]}
    - &deep {<<: *uniform_deep, attention: learned}
  control_less_learned_deep: [{<<: *uniform_deep, model: control}, *deep]
