"""Takes up the attempts of earlier runs, so that none is paid for twice."""
