title: Drugs that training never saw
job: ../../zheng2022.yaml
unseen_drugs: 0.25
rows:
  Backbone:
    score: backbone alone
  Ensemble, local graph:
    set: &local {graph.alpha: 0.2, graph.beta: 0}
    score: weighted ensemble
  Ensemble, paths:
    score: weighted ensemble
    against: [Backbone, "Ensemble, local graph"]
  Ensemble, paths and classes:
    set: &classes {graph.class_share: 0.75}
    score: weighted ensemble
    against: [Backbone, "Ensemble, paths"]
  Co-trained, local graph:
    set: *local
  Co-trained, paths: {}
  Co-trained, paths and classes:
    set: *classes
