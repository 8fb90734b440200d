"""Reads workbooks, apart and under limits: two far cells make calamine allocate all between."""

import io
import signal

import python_calamine as calamine

from lifeloom.core.child_process import serve
from lifeloom.core.errors import InvalidError

MAX_BYTES = 1536 * 1024 * 1024
MAX_SECONDS = 120  # of processor time


def _read(data: bytes, most_cells: int) -> tuple[int, list[list[list[str]]] | None]:
    """The count of cells, and the sheets until it passes `most_cells`: None if it is damaged."""
    signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)  # which ends the process
    cells, grids = 0, []
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            last_row, last_column = sheet.end or (0, 0)
            if (cells := cells + (last_row + 1) * (last_column + 1)) > most_cells:
                break
            grids.append([list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False)])
    except calamine.PasswordError:
        raise InvalidError(
            "The spreadsheet needs a password. Save a copy without one, then upload that."
        ) from None
    except calamine.CalamineError:
        return 0, None
    return cells, grids


def _cell(value: object) -> str:
    if isinstance(value, float):  # 15 digits are all that a spreadsheet keeps
        return f"{value:.15g}"
    return "" if value is None else str(value)


if __name__ == "__main__":
    serve(_read, MAX_BYTES)
