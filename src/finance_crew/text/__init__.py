"""One reader each for the periods, numbers, companies, metrics and sentences of English text."""
