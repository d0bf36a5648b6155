"""Whether a sentence says the same as another: a small trained head over a frozen entailment model."""
