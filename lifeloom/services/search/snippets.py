"""Finds where a query matches a text, and cuts the part worth showing."""

from lifeloom.services.search.terms import Token, query_tokens, tokens

SNIPPET_LENGTH = 240
_LEAD = 40


def highlights(text: str, query: str) -> list[tuple[int, int]]:
    """The character spans of `text` that match `query`: sorted, and merged where they touch."""
    spans: list[tuple[int, int]] = []
    for token in _matches(text, query):
        if spans and token.start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(spans[-1][1], token.end))
        else:
            spans.append((token.start, token.end))
    return spans


def snippet(text: str, query: str, length: int = SNIPPET_LENGTH) -> str:
    """About `length` characters of `text` on one line, where most of the query's terms meet."""
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    matches = _matches(text, query)

    def coverage(first: Token) -> int:
        limit = first.start + length - _LEAD
        return len({m.term for m in matches if first.start <= m.start and m.end <= limit})

    start = max(matches, key=coverage).start - _LEAD if matches else 0
    start = max(0, min(start, len(text) - length))
    end = start + length
    # Cut between words where a space is near; Chinese has none.
    if start > 0 and (space := text.find(" ", start, start + _LEAD // 2)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", end - _LEAD // 2, end)) >= 0:
        end = space
    return ("…" if start > 0 else "") + text[start:end] + ("…" if end < len(text) else "")


def _matches(text: str, query: str) -> list[Token]:
    wanted = query_tokens(query)
    # Lone characters of a longer Chinese word would speckle the text, so they are a last resort.
    paired = {c for token in wanted if token.kind == "pair" for c in token.term}
    found = tokens(text, {token.term for token in wanted} | paired)
    return [token for token in found if token.term not in paired] or found
