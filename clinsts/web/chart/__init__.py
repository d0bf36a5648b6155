"""The view of a chart: repeats folded, changes marked, and each decision explained."""
