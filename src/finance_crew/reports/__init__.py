"""Figures and findings as text: Markdown for reports, tables for the terminal."""
