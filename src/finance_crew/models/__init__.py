"""Language models: which one a name means, how it is called, and what that costs."""
