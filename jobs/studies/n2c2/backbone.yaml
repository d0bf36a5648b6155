# The paper gives 50 minutes and 3,300 steps to converge for BERT, and 32 and 2,700 for ALBERT, on a V100.
title: ALBERT against BERT (Li et al., table 8)
job: ../../li2021.yaml
set:
  data.holdout: 0.1  # convergence is watched here, not on the test pairs
  student.validate_every: 100
rows:
  BERT: {set: {backbone.model: google-bert/bert-base-cased}, paper: 0.86}
  ALBERT: {set: {backbone.model: albert/albert-base-v2}, paper: 0.92}
figures: [convergence]
