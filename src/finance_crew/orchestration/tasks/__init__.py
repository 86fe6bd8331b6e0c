"""The kinds of task: the manager's planning or delegating, a specialist's research, the writing."""
