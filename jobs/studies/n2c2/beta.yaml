# The paper finds 0.2 well above 0, the peak at 0.5, and a fall beyond it.
title: The ontology's share of an edge (Zheng et al., figure 7)
job: ../../zheng2022.yaml
sweep:
  graph.beta: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
