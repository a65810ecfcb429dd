# The claims of Toneva & Wehbe (2019), put to other brains: their Figures 4, 5 and 6 for BERT.
# Real fMRI of two listeners, as in lebel.yaml. docs/measurements.md says which claims hold.
# The data are not shipped. Put in the paths of your own copy; docs/data.md names the source.
output: results/claims

dataset:
  kind: files
  words: ../shared/data/lebel/words/{run}.tsv
  recordings: ../shared/data/lebel/{subject}/{run}.npy
  tr: 2
  start_time: 2 # The source has moved the words towards their response.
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
