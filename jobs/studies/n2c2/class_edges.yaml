title: Class edges against the paper's paths
job: ../../zheng2022.yaml
rows:
  GCN, paths:
    score: graph network
  GCN, paths and classes:
    set: &classes {graph.class_share: 0.75}
    score: graph network
  Co-trained, paths: {}
  Co-trained, paths and classes:
    set: *classes
    against: Co-trained, paths
