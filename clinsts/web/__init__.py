"""The report and the live page, which share one view of a chart."""
