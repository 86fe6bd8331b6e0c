"""Runs: one question each, recorded so that it can be shown, resumed and replayed."""
