"""The built-in planner, which needs no model: tool calls from a request, words from a ledger."""
