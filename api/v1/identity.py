"""The user's own name and mail addresses."""

from pydantic import Field

from api.routing import FullTx, Router
from api.v1.common import Changes
from lifeloom.services.people import identity
from lifeloom.services.people.identity import Identity
from lifeloom.services.remote.smtp import Addresses

router = Router(prefix="/settings/identity", tags=["mail"])


class IdentityChanges(Changes):
    name: str = Field(default="", description="If empty, the name that the user's mail shows.")
    addresses: Addresses = Field(
        default=[], max_length=1000, description="All. One that is left out is not learnt again."
    )


@router.get("")
def get_identity(tx: FullTx) -> Identity:
    return identity.identity_of(tx)


@router.patch("")
def change_identity(tx: FullTx, changes: IdentityChanges) -> Identity:
    given = changes.model_dump(exclude_unset=True)
    identity.correct(tx, given.get("name"), given.get("addresses"))
    return identity.identity_of(tx)
