"""What a column's heading suggests. Its cells and the file's arithmetic have the last word."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from lifeloom.features.ledger.money import CURRENCY
from lifeloom.features.ledger.statements.reading import Role

VAGUE = 2  # a heading of this rank or worse says little
# For each role, patterns for a whole heading (lower case, letters only), the best first.
# A heading takes the first role that fits it.
_HEADINGS: dict[Role, tuple[str, ...]] = {
    "fee": (
        "(交易)?(手[续續]|服[务務])[费費](金[额額])?|(total|transaction|service|bank|source)?fees?"
        "(amount)?|commissions?|gebue?hr(en)?|entgelt|frais|comision|commissione|tarifa|kosten"
        "|avgift|gebyr|prowizja|poplatek|комиссия|手数料|수수료|(transaction|bank)(cost|charges?)",
    ),
    "status": (
        "(交易|当前|订单)?[状狀][态態]|(transaction|payment|booking)?(status|state)|balanceimpact"
        "|statut|etat|estado|stato|situacao|stav|durum|статус|状況|ステータス|상태",
    ),
    "ignored": (
        "对方.*(账号|账户|卡号|行名?|银行)|.*(修改|打印|导出)(时间|日期)|.*(利率|汇率|手续费"
        "|服务费).*|交易地金额|(原|外)[币幣].*|(foreign|original|local|target(?!name)|fremdw|ursprung|fx"
        "|現地).*|.*(origine|original[e]?)|balancecurrency|.*(rate|kurs|koers|limit|points)"
        "|counterparty(iban|account).*|.*duedate|(beginning|opening|ending)balance|timezone",
    ),
    "balance": (
        ".*(余额|餘額|结余|結餘|balance|saldo|solde|kontostand|残高|잔액|остаток|zůstatek|bakiye"
        "|egyenleg|sốdư|คงเหลือ|الرصيد|יתרה|υπόλοιπο).*|(running|closing)?bal|guthaben|sold|baki",
    ),
    "date": (
        "交易(创建)?(日期?|时间|時間|日期时间)|消[费費]日期?|发生(时间|日期)|(transaction|trans"
        "|txn|tran|purchase)date(time)?|dateoftransaction|starteddate|date(and)?time|timestamp"
        "|created(at|on)?|belegdatum|(transaktions|transactie|umsatz|kauf)(datum|dato)"
        "|ご?利用(年月)?日.?|お?取引日時?|거래일[시자]?|이용일[시자]?|датаоперации|işlemtarihi"
        "|data(transakcji|operacji|operazione)",
        "(付款|支付|交易成功|创建)(时间|日期)|日期|时间|记账日期?|记账时间|入[账帳](日期?|时间)"
        "|帳務日期",
    ),
    "posted": (
        "date|datum|fecha|data|dato|date(de?l?)?operation|fecha(de)?operacion|日付|年月日|날짜"
        "|дата|tarih|tanggal|tarikh|ngày|วันที่|päivä(määrä)?|תאריך|التاريخ|ημερομηνία",
        "(post(ed|ing)?|book(ing|ed)?|completed|clearing|process(ed)?|effective|entry)date"
        "|(date)?posted|buchungs?(tag|datum)?|boek(ings)?datum|bokf[oø]r.*|kirjauspäivä"
        "|datacontabile|datecomptable",
        "value(date|dt)|valuta(datum)?|wertstellung|起息日|.*(date|datum|dato)"
        "|(date|data|datum|fecha|дата|ngày|tanggal).*",
    ),
    "time": ("(transaction)?time|uhrzeit|heure|hora|ora|tijd|tid|saat|время|時間|時刻|시간",),
    "direction": (
        "收支(类型|方向|标志)?|收入支出|借[贷貸](标志|方向|状态)?|(资金|交易)方向|creditdeb[ie]t.*"
        "|deb[ie]tcredit.*|drcr|crdr|dc|cd|sh|direction|afbij|sollhaben.*|inout|sens",
    ),
    "money_out": (
        "(记账|入账)金额支出",
        "(交易)?(金额)?(支出|支取|借方|[转轉]出|提款|取出|提出)(金[额額]|发生额)?|(debit|withdrawal"
        "|withdrawn|charge|outflow|expense)s?(amount|amt|dr)?|(money|paid|funds|amount|cash)out"
        "|out|dr|amountdebit(ed)?|soll|cargos?|spent|debet|debito|debe|addebiti|uscite|saidas?"
        "|retiros?|belastung|ausgang|ausgaben?|af|uttag|ut((av|fra)konto)?|obciążenia|borç"
        "|расход|списание|お?(引き?出し?|支払い?)(金?額)?|出金(金?額)?|출금(금?액)?|찾으신금액"
        "|ghinợ|חובה|مدين|χρέωση|lastschrift",
    ),
    "money_in": (
        "(记账|入账)金额收入",
        "(交易)?(金额)?(收入|存入|[贷貸]方|[转轉]入|存款)(金[额額]|发生额)?|(credit|deposit|inflow"
        "|income)s?(amount|amt|cr)?|(money|paid|funds|amount|cash)in|in|cr|amountcredit(ed)?|haben"
        "|abonos?|received|kredit|credito|haber|accrediti|entrate|entradas?|depositos?|gutschrift"
        "|eingang|einnahmen?|bij|insättning|inn(påkonto)?|uznania|alacak|приход|зачисление"
        "|お?預け?(入れ?|か?り)(金?額)?|入金(金?額)?|입금(금?액)?|맡기신금액|ghicó|זכות|دائن|πίστωση",
    ),
    "refunded": ("成功退款",),
    "amount": (
        "实付金额|(入[账帳]|记账|清算|结算)(币种)?金[额額]|(billing?|billed|settle(d|ment))amount"
        "|(buchungs|abrechnungs)betrag|суммаплатежа",
        "(交易)?(币种)?金[额額]|发生额|(transaction|txn)?(amount|amt)|betrag|umsatz|bedrag|montant"
        "|importe|importo|valor|gross|brutto?|monto|belopp|bel[oø]p|beløb|kwota|částka|määrä|összeg"
        "|tutar|сумма|ご?利用金額|(거래|이용)?금액|jumlah|sốtiền|סכום|المبلغ|ποσό|sourceamount.*",
        "订单金额|.*金[额額]|value|net|netto|summ?a?|total|.*(amount|betrag|bedrag)"
        "|(amount|betrag|bedrag|montant|import[eo]|valor|kwota|сумма).*",
    ),
    "currency": (
        "(记账|入账|清算|结算)币种|(billing|billed|settlement|source|account)currency"
        "|buchungswährung",
        "(交易)?(币种|币别|幣別|幣種|货币)|currency(code)?|ccy|wae?hrung|devise|moneda|moeda|munt"
        "|divisa|waluta|měna|валюта|通貨|통화",
    ),
    "payer": ("from|payer(name)?|sender(name)?|sourcename|zahlungspflichtiger?|付款[人方]",),
    "payee": ("to|recipient(name)?|targetname|zahlungsempfängerin",),
    "merchant": (
        "商[户家戶](名称)?|交易对方|merchant(name)?|payee(name)?|counterparty(name)?|name"
        "|partnername|beneficiary|.*empfae?nger.*|begue?nstigter.*|naam.*|tofrom|beneficiaire"
        "|beneficiario|comercio|estabelecimento|mottagare|saaja.*|kontrahent|ご?利用(店名|先).*"
        "|가맹점명?",
        "对方(户名|名称|信息|账号与户名|账户名称?)|对手(信息|户名|名称)|收款[人方]",
        "交易(场所|地点)|订单标题|名称|(transaction|original)?(description|narration|narrative"
        "|particulars)|libelle|concepto|descri(pcion|cao|zione)|omschrijving|opis|описание"
        "|(transaktions)?beschreibung|açıklama|keterangan|historico",
    ),
    "type": (
        "(交易|业务)?(类型|類型|类别)|交易名称|(transaction|txn)?type|buchungstext|umsatz(art|typ)"
        "|typ|tipo|区分|구분",
    ),
    "note": (
        "商品(说明|名称)?|交易(说明|描述|详情)|(transaction)?(details?|remarks?)|.*verwendungszweck"
        "|te(x|ks)t|お?取引内容|内容|적요|내용",
        ".*(摘要|附言|备注|備註|用途|说明|說明|描述|詳情)|memo|notes?|(payment)?reference"
        "|mededelingen|description.*",
    ),
    "category": ("(交易)?分类|[ck]ategor(y|ie|ia)",),
    "method": ("收付款方式|[支付]+款?方式|资金渠道|paymentmethod|fundingsource",),
    "card": (
        "(交易)?卡号.*|卡末四位|(本方)?[账帐]号|card(no|number)?|account(no|number|name)?"
        "|auftragskonto|product|rekeningnummer|umsatzgetätigtvon",
    ),
    "reference": ("交易(订单|单)?号|(交易|账务)?流水号|transactionid",),
    "order": ("商[家户](订单|单)号",),
}


def folded(text: str) -> str:
    """In lower case, without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.lower())
    plain = "".join(each for each in letters if unicodedata.category(each) != "Mn")
    return unicodedata.normalize("NFC", plain)


def words(pattern: str) -> re.Pattern[str]:
    """To match folded text."""
    return re.compile(re.sub(r"[^\x00-\x7f]+", lambda found: folded(found[0]), pattern))


@cache
def _patterns() -> list[tuple[Role, int, re.Pattern[str]]]:
    # A heading that both names a party and holds its number is still the party.
    party = words("对方账号与户名|对方账户名称?|originaldescription")
    rest = [
        (role, rank, words(pattern))
        for role, patterns in _HEADINGS.items()
        for rank, pattern in enumerate(patterns)
    ]
    # The third pattern of a date or an amount is a catch-all, so it is tried last.
    rest.sort(key=lambda each: each[1] == VAGUE and each[0] != "merchant")
    return [("merchant", 1, party), *rest]


def bare(heading: str) -> str:
    """Without its unit, punctuation and case."""
    text = re.sub(CURRENCY, "", unicodedata.normalize("NFKC", heading[:80]), flags=re.I)
    return re.sub(r"\([dmy/.-]+\)|[\W\d_]", "", text.lower())


@lru_cache(4096)
def suggested(heading: str) -> tuple[Role, int] | None:
    """The role, and its rank among headings of that role."""
    if not (word := folded(bare(heading))):  # a column headed only by its currency, such as CAD$
        return ("amount", 3) if re.fullmatch(r"[A-Z]{3}\$?", heading) else None
    # Then without a remark in brackets or its "in EUR", and by each of two languages.
    parts = [re.sub(r"[(（].*| [ie]n [A-Z]{3}$", "", heading), *re.split(r"[/\n]", heading)]
    halves = re.sub("[a-z]", "", word), re.sub("[^a-z]", "", word)
    for each in filter(None, (word, *halves, *(folded(bare(part)) for part in parts))):
        for role, rank, pattern in _patterns():
            if pattern.fullmatch(each):
                return role, rank
    return None


def rank_of(heading: str) -> int:
    return found[1] if (found := suggested(heading)) else 9


def roles_named(row: Sequence[str]) -> set[Role]:
    cells = (cell for cell in row[:200] if cell and len(cell) < 50 and not re.search(r"\d\d", cell))
    return {found[0] for cell in cells if (found := suggested(cell))}


def is_header(row: Sequence[str]) -> bool:
    roles = roles_named(row)
    return bool(roles & {"amount", "money_out", "money_in"} and roles & {"date", "posted", "time"})
