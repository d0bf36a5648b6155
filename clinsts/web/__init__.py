"""The report, the review app and the live page, which share one view of a chart."""
