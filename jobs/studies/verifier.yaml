title: What each stage of the verifier adds
job: ../verifier.yaml
seeds: 2
set:
  compute.cpus_per_worker: 1
rows:
  The default: {}
  A quarter of the pairs: {set: {data.share: 0.25}}
  Half of the pairs: {set: {data.share: 0.5}}
  No augmentation: {set: {augmentation: null}}
  No ensemble: {set: {ensemble.kind: single}}
  No clues: {set: {head.clues: false}}
  No encoder: {set: {head.states: false}}
  With a teacher:
    set:
      teacher: {train: $CLINSTS_DATA/similarity/notes.train.tsv, same_from: 4.5, epochs: 2}
