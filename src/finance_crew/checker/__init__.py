"""Checks the numbers and claims of a model's draft, or of anyone's text, against the evidence."""
