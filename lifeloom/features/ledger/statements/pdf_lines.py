"""Groups the words on a page into lines, and those into pieces with clear space between them."""

from collections.abc import Sequence
from dataclasses import dataclass

from lifeloom.services.intake.pdfs import Word

GAP = 0.55  # of the type's height; a wider one parts two pieces


@dataclass(eq=False)
class Piece:
    words: list[tuple[str, float, float]]  # each with its left and right
    text: str
    left: float
    right: float

    @classmethod
    def of(cls, words: list[tuple[str, float, float]]) -> "Piece":
        return cls(words, " ".join(word[0] for word in words), words[0][1], words[-1][2])

    def cut(self, count: int) -> list["Piece"]:
        """Its first words, and the rest if there is any."""
        parts = [Piece.of(part) for part in (self.words[:count], self.words[count:]) if part]
        shift = self.left - self.words[0][1]
        for part in parts:
            part.left, part.right = part.left + shift, part.right + shift
        return parts


@dataclass(eq=False)
class Printed:
    """A line."""

    page: int
    base: float  # from the foot of the page
    height: float
    pieces: list[Piece]
    is_header: bool = False

    @property
    def cells(self) -> list[str]:
        return [piece.text for piece in self.pieces]

    def follows(self, other: "Printed", heights: float) -> bool:
        return self.page == other.page and other.base - self.base <= heights * self.height

    def absorb(self, upper: "Printed") -> None:
        """Takes in the line above, piece by piece."""
        for piece in upper.pieces:
            below = [p for p in self.pieces if p.left < piece.right and piece.left < p.right]
            if below:
                below[0].text = f"{piece.text} {below[0].text}"
            else:
                self.pieces.append(piece)
        self.pieces.sort(key=lambda piece: piece.left)
        upper.pieces = []


def lines_of(page: int, words: Sequence[Word]) -> list[Printed]:
    rows = list[list[Word]]()
    for word in sorted(words, key=lambda each: -each.base):
        if rows and rows[-1][0].base - word.base < 0.45 * min(word.height, rows[-1][0].height):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [_line(page, sorted(row, key=lambda each: each.left)) for row in rows]


def _widest_space(word: Word) -> float:
    """A typewriter's space is as wide as a letter."""
    letter = (word.right - word.left) / len(word.text)
    return max(GAP * word.height, 1.2 * min(letter, 0.7 * word.height))


def _line(page: int, words: list[Word]) -> Printed:
    groups = list[list[tuple[str, float, float]]]()
    for word in words:
        if not groups or word.left - groups[-1][-1][2] > _widest_space(word):
            groups.append([])
        groups[-1].append((word.text, word.left, word.right))
    height = max(word.height for word in words)
    return Printed(page, words[0].base, height, list(map(Piece.of, groups)))
