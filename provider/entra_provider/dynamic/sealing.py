"""Has the engine encrypt outputs that repeat a secret input. By itself it encrypts only the input's own name."""

import json

from pulumi.runtime.rpc import wrap_rpc_secret

from entra_provider.azure.ids import is_guid
from entra_provider.converge.properties import outputs_in, secret_names, secrets_in
from entra_provider.converge.secrecy import Mask
from entra_provider.converge.state.record import Origin
from entra_provider.resources import kind_named
from entra_provider.values.model import Values


def wholly_sealed(state: Values) -> Values:
    """For unfinished state, which may keep a secret that the new inputs no longer have."""
    origin = Origin.of(state)
    secret = secret_names(kind_named(origin.kind), origin)
    return sealed(state) | {name: wrap_rpc_secret(state[name]) for name in secret & state.keys()}


def sealed(state: Values) -> Values:
    kind = kind_named(Origin.of(state).kind)
    # An id is public in Pulumi whatever we do.
    mask = Mask(text for text in secrets_in(kind, state) if not is_guid(text))
    return state | {
        name: wrap_rpc_secret(value)
        for name, value in outputs_in(kind, state).items()
        # As JSON, since the secret may be a key: `app_role_ids` is keyed by the roles' values.
        if not isinstance(value, bool)
        and (mask.covers(value) or mask.covers(json.dumps(value, ensure_ascii=False)))
    }
