"""The mark up to which the Android app need not send screenshots again.

The app sends whatever is newer than the mark and remembers nothing, so a mark that followed the
newest upload would hide an older one that failed. The mark therefore moves only after the app has
had one more round with the old mark, and that round brought nothing that was missing.
"""

from pydantic import BaseModel

ROUND_IS_OVER = 30  # seconds without an upload
LONGEST_LAG = 15 * 60  # seconds, for an app that asks but sends nothing again
ENOUGH_OFFERS = 3


class Mark(BaseModel):
    reported: int = 0  # milliseconds, as the app counts
    newest: int = 0
    total: int = 0
    candidate: int = 0  # `newest` when the extra round began; 0 if none has
    offered_at: float = 0
    offers: int = 0
    was_resent: bool = False
    uploaded_at: float = 0

    def note_upload(self, taken: int, now: float, *, is_new: bool) -> None:
        self.newest, self.uploaded_at = max(self.newest, min(taken, int(now * 1000))), now
        self.total += is_new
        if taken <= self.candidate:
            self.was_resent = not is_new
            self.candidate = 0 if is_new else self.candidate  # another may be missing too

    def report(self, now: float) -> int:
        has_waited = self.offers >= ENOUGH_OFFERS and now - self.offered_at > LONGEST_LAG
        is_idle = now - self.uploaded_at > ROUND_IS_OVER
        if self.candidate and (has_waited or (self.was_resent and is_idle)):
            self.reported, self.candidate = self.candidate, 0
        if not self.candidate and self.newest > self.reported:
            self.candidate, self.offered_at = self.newest, now
            self.offers, self.was_resent = 0, False
        self.offers += 1
        return self.reported
