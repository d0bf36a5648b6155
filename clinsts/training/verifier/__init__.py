"""The second kind of job: a verifier, learnt from pairs that say the same and pairs that do not."""
