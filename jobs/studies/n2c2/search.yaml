title: A search over the combined recipe
job: ../../combined.yaml
search:
  candidates: 8
  space:
    # Lists for what changes the student, so that candidates share students.
    student.learning_rate: [1.0e-5, 2.0e-5, 5.0e-5]
    ensemble.size: [3, 5]
    graph.alpha: {low: 0.1, high: 0.9}
    graph.beta: {low: 0, high: 1}
    cotraining.gamma_backbone: {low: 0.1, high: 1, log: true}
    cotraining.gamma_graph: {low: 0, high: 1}
