"""Conditional access: policies, authentication strengths and contexts. Named locations are in `directory`."""

from entra_sim.conditional_access import contexts, evidence, memberships, policies, strengths
from entra_sim.core.service import Service
from entra_sim.directory.collection_routes import routes_of
from entra_sim.directory.policy_store import REFERENCE_LAG

SERVICE = Service(
    "Conditional access",
    # The first route that matches wins, so those written by hand come before the derived ones.
    routes=(
        policies.routes,
        strengths.routes,
        contexts.routes,
        memberships.routes,
        routes_of(policies.POLICIES),
        routes_of(strengths.STRENGTHS),
    ),
    faults=evidence.FAULTS,
    durations=(REFERENCE_LAG,),
    behaviours=evidence.BEHAVIOURS,
    permissions=(*policies.POLICIES.permissions.for_deployer, contexts.MANAGE),
    seed=strengths.add_built_in,
)
