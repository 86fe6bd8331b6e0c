# yaml-language-server: $schema=schemas/crew.schema.json
# routed:     the manager writes a plan, and the specialists it chose work in parallel.
# delegated:  the manager hands out work as it sees fit, with CrewAI's delegation tools.
# sequential: there is no manager, and every specialist works in turn.
orchestration: routed

# What one run may spend. These are the defaults, and flags such as --max-calls win over them.
# max_calls: 40
# max_tokens: 200000
# max_cost: 1.00
# max_seconds: 900

# Dollars for a million tokens, for a model whose price is not known or not what you pay.
# prices:
#   ollama/llama3.1: {input: 0, output: 0}
