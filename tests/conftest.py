from hypothesis import HealthCheck, settings

# Seeded, and with no deadline, since a first example may compile a kernel.
settings.register_profile(
    "kempe",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("kempe")
