"""Jobs that need both taggers and scoring."""
