"""Ordered lists of rules in which the first match wins, and the templates that make the rules."""
