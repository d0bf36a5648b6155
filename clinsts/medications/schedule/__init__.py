"""The whole regimen of a drug: its parts, its total for a day, and the shorthand in which they are written."""
