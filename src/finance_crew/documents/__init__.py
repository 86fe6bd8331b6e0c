"""Turning text into something that can be searched by meaning."""
