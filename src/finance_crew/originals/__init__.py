"""The document behind a figure or a passage, with the very cell or sentence marked."""
