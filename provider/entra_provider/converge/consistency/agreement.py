"""How many reads of a resource must agree.

A managed identity may be read once in 2 s, for itself and all its credentials, and no source shows a stale read
of one. With the usual three reads, a refresh of twenty credentials would take two minutes.
"""

from entra_provider.converge.consistency.waiting import Wait


def confirming_reads(wait: Wait) -> int:
    if wait.resource.context.origin.urn in wait.run.writing_to:
        return wait.conclusive_reads  # the next run builds its own write on what the replicas show
    return 1 if wait.resource.is_rate_limited else wait.confirming_reads


def conclusive_reads(wait: Wait) -> int:
    return wait.run.certainty.agreeing_reads if wait.resource.is_rate_limited else wait.conclusive_reads
