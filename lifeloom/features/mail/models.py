"""The table that tells a mail seen before from a new one."""

from uuid import UUID

from lifeloom.core.columns import Row


class SeenMail(Row, table=True):
    """Outlives its event, so that a sync does not bring back what the user deleted."""

    __tablename__ = "mails"

    digest: bytes
    event_id: UUID | None
