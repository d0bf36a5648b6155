# All four rows are read off the students of the ordinary ensemble.
title: Ensembles (Li et al., table 7)
job: ../../li2021.yaml
rows:
  Single model: {set: {ensemble.kind: single}, paper: 0.85}
  Ordinary ensemble: {set: {ensemble.kind: seeds}, paper: 0.89}
  Self-ensemble: {against: [Single model, Ordinary ensemble], paper: 0.92}
  Weight average: {set: {ensemble.kind: average}, against: [Single model, Self-ensemble]}
