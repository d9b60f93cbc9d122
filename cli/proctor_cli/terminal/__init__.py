"""`proctor shell`: a run of one attempt, whose agent is a person at a terminal."""
