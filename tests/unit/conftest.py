from hypothesis import settings

# The same examples on every run, and no test that depends on the machine's speed.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=["too_slow"])
settings.load_profile("seeded")
