"""Runs: one question each, with its report and what it cost."""
