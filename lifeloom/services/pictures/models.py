"""The table of what was read from each uploaded image."""

from typing import Any
from uuid import UUID

from sqlmodel import Field

from lifeloom.core.app import Tx
from lifeloom.core.columns import Row, SealedJSON

THUMBNAIL = "thumbnail"


def page_name(number: int) -> str:
    return f"page{number}"


class Screenshot(Row, table=True):
    """Shares its id with the upload."""

    __tablename__ = "screenshots"

    width: int
    height: int
    pages: int
    lines: list[dict[str, Any]] = Field(sa_type=SealedJSON)  # text and box, from OCR
    analysis: dict[str, Any] | None = Field(default=None, sa_type=SealedJSON)

    def read_pages(self, tx: Tx, limit: int) -> list[bytes]:
        """The image as JPEGs, from the top."""
        names = map(page_name, range(min(self.pages, limit)))
        return [tx.app.files.read(tx.user_id, self.id, name) for name in names]


def ocr_lines(tx: Tx, upload_id: UUID) -> list[dict[str, Any]]:
    """Empty if the upload is no image, or has not been read."""
    screenshot = tx.get(Screenshot, upload_id)
    return screenshot.lines if screenshot else []
