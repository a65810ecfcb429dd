# What `brainalign benchmark` runs. Any change that can move a score needs a new version.
version: 1

networks:
  causal: {depths: [0.25, 0.5, 0.75], contexts: [full]}
  masked: {depths: [0.25, 0.5, 0.75], contexts: [10]}

sets:
  alice:
    about: fMRI of 26 listeners in six language regions
    config:
      encoding: {components: 10, delays: [1, 2, 3, 4], folds: 4, inner_folds: 5}
      noise_ceiling: true
  lebel_components:
    about: fMRI of two listeners of 28 stories, as 200 principal components
    config:
      dataset:
        run_names: [ # The 25 stories with the fewest words, and the three test stories.
          afatherscover, againstthewind, christmas1940, escapingfromadirediagnosis, forgettingfear,
          golfclubbing, inamoment, jugglingandjesus, learninghumanityfromdogs, metsmagic,
          myfathershands, notontheusualtour, reachingoutbetweenthebars, seedpotatoesofleningrad,
          singlewomanseekingmanwich, superheroesjustforeachother, sweetaspie, tetris, theinterview,
          thesecrettomarriage, theshower, thetiniestbouquet, thetriangleshirtwaistconnection,
          whenmothersbullyback, wildwomenanddancingqueens, fromboyhoodtofatherhood,
          onapproachtopluto, wheretheressmoke
        ]
      encoding:
        components: 100
        delays: [1, 2, 3, 4]
        inner_folds: 5
        test_runs: [fromboyhoodtofatherhood, onapproachtopluto, wheretheressmoke]
  tuckute:
    about: the language network's fMRI response to 1,000 sentences
    published_ceiling: 0.56 # This copy has no single subjects or repeats to estimate one from.
    networks:
      causal: {contexts: [1], pooling: last}
      masked: {contexts: [1], pooling: mean}
    config:
      encoding: {components: null, folds: 5, inner_folds: 5}
  ucl:
    about: two ERP amplitudes and three reading times for the words of 205 sentences
    config:
      dataset: {responses: [N400, P600, RTfirstpass, RTgopast, self_paced_reading_time]}
      encoding: {components: 100, delays: [0], folds: 5, inner_folds: 5}
  natural_stories:
    about: self-paced reading times for ten stories
    config:
      # Within a fold of two stories, r would reflect which of them was read faster.
      encoding: {components: 100, delays: [0, 1, 2], folds: runs, inner_folds: 5}
