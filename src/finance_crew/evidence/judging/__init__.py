"""From a claim and the figures at hand to a verdict."""
