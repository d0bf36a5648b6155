"""Studies: one job trained with several settings and seeds, and the results compared."""
