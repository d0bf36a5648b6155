title: Data augmentation (Li et al., table 5)
job: ../../li2021.yaml
rows:
  Without EDA: {set: {eda: null}, paper: 0.88}
  With EDA: {paper: 0.92}
