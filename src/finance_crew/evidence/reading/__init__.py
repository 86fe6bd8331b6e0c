"""From English to claims: statements, then tokens, phrases, senses, subjects and claims."""
