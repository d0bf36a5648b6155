"""The HTTP service, without Ray: a gateway that checks requests, and a worker that holds the models."""
