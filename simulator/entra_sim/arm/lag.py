"""Role assignment and PIM learn of directory objects later than the directory's own replicas do."""

from entra_sim.core.call import Call
from entra_sim.core.evidence import Duration, Fault
from entra_sim.core.store import View
from entra_sim.directory import model


def too_new(call: Call, object_id: str, fault: Fault, delay: Duration) -> bool:
    """Whether `fault` fires: it can while the object is younger than the replica's lag plus `delay`."""
    # Not `call.behind`: when the fault is off, this look must not count as a stale read.
    earlier = View(call.store, call.now - call.lag - call.tenant.seconds(delay))
    return call.fires(fault, due=model.find_object(earlier, object_id) is None)
