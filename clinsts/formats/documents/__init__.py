"""Documents in HTML, RTF and PDF as plain text. Each converter's library is imported on first use."""
