# Two runs for each seed, one for each graph, give the paper's six rows and both figures. A third is a control.
title: Co-training and its baselines (Zheng et al., table I, figures 5 and 6)
job: ../../zheng2022.yaml
rows:
  Backbone:
    score: backbone alone
    paper: 0.43
  Kades graph:
    score: Kades graph
    paper: 0.47
  Ensemble (local GCN):
    set: &local {graph.alpha: 0.2, graph.beta: 0}
    score: weighted ensemble
    paper: 0.46
  Ensemble (medical GCN):
    score: weighted ensemble
    against: [Backbone, Ensemble (local GCN)]
    paper: 0.50
  Backbone + local GCN:
    set: *local
    against: [Backbone, Ensemble (local GCN)]
    paper: 0.50
  Backbone + medical GCN:
    against: [Backbone, Kades graph, Ensemble (medical GCN), Backbone + local GCN, "Backbone, trained on"]
    paper: 0.55
  Backbone, trained on:  # co-training's extra epochs of the gold pairs, without the graph's scores
    set: {cotraining.gamma_backbone: 0}
figures: [pairs, iterations]
