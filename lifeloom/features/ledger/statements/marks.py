"""What the words in a cell suggest: a direction, a status, a total or a balance."""

import re
from functools import lru_cache
from typing import Literal

from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.statements.headings import bare, folded, suggested, words

# "balance" is one that is not said to open or close the period.
Label = Literal["opening", "closing", "balance", "in", "out", "total"]

_OUT = words(
    "支|已支出|借(方?dr)?|付|出账?|d|db|dbit|s|outgoing|sent|purchase|fee|egreso|gasto|despesa"
    "|uscita|addebito|depense|lastschrift|消[费費]"
)
_IN = words(
    "收|已收入|[贷貸](方?cr)?|入账?|c|k|crdt|h|incoming|refund|return|ingreso|receita|entrata"
    "|accredito|recette|退[款货]"
)
_NOT_MADE = words(
    r"关闭|關閉|失败|失敗|取消|已撤销|未支付|待支付|等待付款|待付款|已退还|已过期|未入[账帳]|未確定"
    r"|declined|fail|cancel|revert|denied|reject|\bvoid|pending|expired|^memo$|unsuccess|scheduled"
    r"|\bhold\b|^authori[sz](ed|ation)$|^processing$|uncleared|unposted|not (complete|post|book)"
    r"|vorgemerkt|storniert|abgelehnt|ausstehend|fehlgeschl|en attente|refus|annul|pendiente"
    r"|rechazad|pendente|recusad|in attesa|rifiutat|in behandeling|geweigerd|reserv(erat|ert|ed)"
    r"|odrzucon|oczekuj|blokada|отклон|отмен|취소|거절"
)
_MADE = words(
    r"成功|完成|已|完了|確定|正常|complete|cleared|posted|settled|booked|success|paid|approved"
    r"|executed|processed|reconciled|\bsent\b|deposited|received|issued|^(ok|done|debit|credit)$"
    r"|gebucht|abgeschlossen|ausgeführt|effectu|termin|comptabilis|complet|realizad|conclu|aprovad"
    r"|contabiliz|eseguit|voltooid|geboekt|bokf[oø]rt|utf[oø]rt|zaksięgowan|완료|정상"
)
_PENDING = words(
    r"\W*(pending|vorgemerkt\w*|en attente|pendiente|pendente|in attesa|reserv(erat|ert)"
    r"|authori[sz]ation( hold)?|declined|未入[账帳])(\b|$)"
)
_BALANCE = r"(?:balance|bal\b|saldo|solde|kontostand|余额|餘額|结余|結餘|残高|잔액|остаток)"
_LABELS: dict[Label, re.Pattern[str]] = {
    "opening": words(
        r"(?:opening|beginning|starting|start|previous|prior|initial|last month.?s|last|alter"
        r"|ancien|anfangs|begin|ingående|входящий|期初|上期|上月|前月|前回)"
        rf"(?: statement)? ?{_BALANCE}"
        rf"|{_BALANCE} (?:(?:de )?(?:anterior|inicial|initial|iniziale|precedente?|początkowe)"
        r"|(?:brought )?forward|b/?f\b|from (?:last|previous) \w+)|brought forward|承前|承上|繰越"
        r"|anfangsbestand|saldovortrag|上期(?:账单|应还)\w*"
    ),
    "closing": words(
        r"(?:closing|ending|end|new|final|statement|neuer|nouveau|schluss|eind|utgående|исходящий"
        rf"|期末|本期) ?{_BALANCE}|{_BALANCE} (?:finale?|atual|końcowe|carried forward|c/?f\b)"
        r"|carried forward|endbestand|total amount due|本期(?:账单|应还)\w*"
    ),
    "in": words(
        r"(?<![待不计])收入(?:金额)?(?:合计|总额)|总收入"
        r"|total (?:credits?|deposits?|(?:money |paid )?in\b|income)(?: amount)?"
    ),
    "out": words(
        r"(?<![待不计])支出(?:金额)?(?:合计|总额)|总支出"
        r"|total (?:debits?|withdrawals?|(?:money |paid )?out\b|expenses?)(?: amount)?"
    ),
    "balance": words(rf"(?:(?:account|available|current|daily|ledger|账户|tages) ?)?{_BALANCE}"),
    "total": words(
        r"\w{0,4}(?:合计|总计|小计|汇总|合計|總計|小計)|합계|итого|razem|toplam|celkem|yhteensä"
        r"|(?:grand |sub-?|net |monthly )?(?:totals?|totale|totaal|totalt|totaux)\b"
        r"|(?:gesamt|zwischen)?summe\b|gesamt\b|sum(?:ma|a)?\b"
    ),
}
_FILLER = words(
    r"[\W\d_]+|\b(?:as|of|at|on|for|the|this|period|month|day|vom|am|per|au|al|do|del|dia|em|[cd]r"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|usd|eur|gbp)\b|[年月日]"
)


@lru_cache(1024)
def direction_in(cell: str) -> Direction | None:
    if cell in ("-", "−", "+"):
        return "in" if cell == "+" else "out"
    word, role = folded(bare(cell)), (suggested(cell) or ("",))[0]
    if role == "money_out" or _OUT.fullmatch(word):
        return "out"
    return "in" if role == "money_in" or _IN.fullmatch(word) else None


@lru_cache(1024)
def was_made(status: str) -> bool | None:
    """None if the words are not known."""
    text = folded(status[:80])
    return False if _NOT_MADE.search(text) else True if _MADE.search(text) else None


@lru_cache(16_384)
def starts_pending(text: str) -> bool:
    return _PENDING.match(folded(text[:40])) is not None


def labels_in(text: str) -> list[tuple[Label, int, int]]:
    """Each with where it starts and ends in `text`, which is folded."""
    found = list[tuple[Label, int, int]]()
    for label, pattern in _LABELS.items():
        for match in pattern.finditer(text):
            if all(end <= match.start() or match.end() <= start for _, start, end in found):
                found.append((label, *match.span()))
    return sorted(found, key=lambda each: each[1])


@lru_cache(16_384)
def label_of(cell: str) -> tuple[Label, bool] | None:
    """If the cell starts with one. And whether it says nothing else, unlike TOTAL WINE."""
    text = folded(cell[:100]).lstrip("*-#=[( ")
    for label, pattern in _LABELS.items():
        if found := pattern.match(text):
            return label, not _FILLER.sub("", text[found.end() :])
    return None
