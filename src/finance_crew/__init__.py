"""An investment research crew whose every number traces to its source."""
