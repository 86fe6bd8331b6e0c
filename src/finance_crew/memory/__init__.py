"""What the crew keeps between questions: preferences, feedback, findings and threads."""
