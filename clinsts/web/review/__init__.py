"""The review app: charts, an audit of the removals, its sign-off, and labels for training."""
