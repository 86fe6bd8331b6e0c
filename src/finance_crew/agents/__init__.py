"""The crew's agents: their configuration, tasks and models, and the runner that drives them."""
