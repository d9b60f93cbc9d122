"""From attempts to scores, intervals and ranks. Nothing here knows where the attempts came from."""
