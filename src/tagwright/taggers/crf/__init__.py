"""The conditional random field: the default tagger. docs/architecture.md tells how it works."""
