"""The services we read: HTTP in, typed records out."""
