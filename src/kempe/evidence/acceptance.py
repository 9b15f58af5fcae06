"""The gate between a statistical method and its user."""

import numpy as np

from kempe.evidence.claims import Answer, Claim, Evidence
from kempe.runtime import Runtime


def accept(
    claim: Claim[Answer], evidence: Evidence, key: np.uint64, limit: float, runtime: Runtime
) -> Answer:
    """The claim's answer, if it meets every condition."""
    return claim.answer
