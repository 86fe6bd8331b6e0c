"""The built-in planner: a stand-in for a model that reads, looks up and reports by rule."""
