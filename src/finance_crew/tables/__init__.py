"""Printed tables: from where their words stand to what each of their numbers means."""
