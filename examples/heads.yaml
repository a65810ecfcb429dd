# Which of BERT's 144 heads predict the brain better when they are uniform? See docs/heads.md.
# The data are those of claims.yaml, and docs/measurements.md has the result.
# The data are downloaded; docs/data.md has their source and licence.
output: results/heads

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
  bert:
    source: google-bert/bert-base-uncased
    contexts: [10]
    restart_each_run: true
    dtype: bfloat16 # Remove this line if your processor is slow at it; see docs/performance.md.

encoding:
  test_runs: [fromboyhoodtofatherhood, onapproachtopluto, wheretheressmoke]
  inner_folds: 5
  components: 100
  standardise: false # This and the next two keys keep the paper's method.

significance: {rule: paper}
controls: []

heads: {model: bert, context: 10, random_sets: 3}

agreement:
  per_condition: 200
