"""Bridges to other libraries. Each module imports its library, and nothing else in tagwright does."""
