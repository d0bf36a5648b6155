title: The teacher stage (Li et al., table 6)
job: ../../li2021.yaml
rows:
  Without a teacher: {set: {teacher: null}, paper: 0.87}
  With a teacher: {paper: 0.92}
