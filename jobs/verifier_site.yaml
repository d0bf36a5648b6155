# Trains the default verifier further on the verdicts that `clinsts review` exports.
kind: verifier
data:
  train: $VERDICTS
augmentation: {}
