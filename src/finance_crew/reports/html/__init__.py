"""A report as one self-contained page, in which every number opens its own provenance."""
