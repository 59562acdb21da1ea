"""Word senses: finding the target words, and the log-linear classifier."""
