"""How Chinese says that an amount has moved. It has no tense, so a verb is not enough: the text
must also point at one occasion, by an account, a time or a word such as 已."""

import re

from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.texts.grammar import Claim, Grammar, Role, any_of
from lifeloom.features.ledger.texts.outline import Outline

_LINKS = r"(?:金[额額]|总额|[为為是约約了共至到达]|还有|不足|已|仅|[调調设設改]|[: (])*$"
_STANDING_BEFORE = re.compile(
    r"(?:(?<!存入)(?<!转入)[余餘][额額]|[额額]度|可用|[结結][余餘欠]|剩[余餘](?:本金)?|欠[款费]"
    r"|上限"
    r"|限[额額]|[调調]整|不足|提升|[满滿]|最[高低多]|低至|超[过過]|[低高][于於]|[达達]到?"
    r"|[赢贏送享]|领取?"
    r"|[应應][还還缴繳付]款?(?:总?[额額])?|最低(?:还款|還款|應繳)[额額]?|[账帳]单|帳單|待还"
    r"|[共合]计|合計"
    rf"|(?:累[计計]|共|总|總)(?:消[费費]|支出|收入|收款|簽賬)?){_LINKS}"
)
_STANDING_AFTER = re.compile(
    r" ?(?:的?[^,。¤已]{0,3}(?:优惠|優惠|红包|券|立减金|好礼|礼包|[额額]度|回[赠贈饋])|起"
    r"|以[上下内]|/[月年次])"
)
_EXTRA = re.compile(
    r"(?:[优優]惠|立减|直降|抵扣|节省|已省|减免|原价|折合|[约約]合|含|返|手[续續][费費]|服务费|利息"
    rf"|本金|订单金额|(?<=¤)\(){_LINKS}"
)
_VERB = re.compile(
    r"(?P<back>退[款货貨回还還税]|退刷|[冲沖]正|撤[销銷])"
    r"|(?P<in>收入|入[账賬帳]|到[账賬帳]|存入|[转轉汇匯]入|收款(?![方账人])|收到|缴存|代发|转存"
    r"|结息"
    r"|来账|存款|[发發]放|派息)"
    r"|(?P<out>支出|消[费費]|扣[款费除收缴划賬帳繳]?|支取|取[款现出]|[转轉汇匯]出|付款(?![方人])"
    r"|[缴繳][费費纳付款]"
    r"|交费|支付(?![宝寶])|刷卡|[簽签][賬帳账]|下单|[还還]款|转支|实付|[转轉]至|转定期|提[款領]"
    r"|购买|申购"
    r"|预授权完成)"
    r"|(?P<either>[转轉][账賬帳]|[汇匯]款|交易|充值|[增儲]值|提现)"
)
# Between a verb and its amount may stand its object, but no comparison, modal or other clause.
_BETWEEN = re.compile(
    r"[^,¤满滿达達超每可享返送减赠领最起需应應将將未请請限券]{0,14}"
    r"(?:,(?:[^,¤]{0,4}金[额額][为為]?|共计)?[: ]*)?"
)
_FIELD = re.compile(r"金[额額][为為]?[: ]*$")
_AFTER = re.compile(r"[ 的]*(?:[^,¤]{0,8}?已[^,¤]{0,4}?|[^,¤]{0,6}?|,已)$")
_ONE_OCCASION = re.compile(r"[已了]|成功|完成|[一本#][笔筆項次]|#|实付|到[账賬帳]|微信支付|通知")
_ASPECT = re.compile(r"已[经經]?|成功")
_EVENT = re.compile(r"完成|[发發]生|[一1#][笔筆項]")
_BALANCE = re.compile(r"(?:[余餘][额額]|可用[额額]度)[为為:]?[¤#]")
_AFTER_AN_AMOUNT = any_of(
    r"(?:[至到给給予]|存入|[转轉]入|退回)\w*|(?:[点點][击此擊]|详[情见]|感[谢謝]|[收付]款[方人]"
    r"|商[户戶]|用[于於]"
    r"|[余餘][额額]).*",
    re.sub(r"\?P<\w+>", "?:", _VERB.pattern),
    r"成功|完成|[网網]上|免密|自[动動]|快捷|款[项項]|工资|薪[资資金]|利息|收益|人民币|商[户戶]"
    r"|[账帐賬帳][户戶]",
    r"[账帐賬帳][户戶]|[的之已整元於于在您你]|[\W\da-z]",
)
_BEFORE_A_VERB = any_of(
    r"【[^】]*】|^[^,¤]{0,14}[:\n]|尊敬的[^,:]{0,8}|[您你貴贵][^,#◊]{0,14}?(?:卡通?"
    r"|[账帐賬帳][户戶号號]|[钱錢]包)",
    r"(?<=#)\)?[^,#◊]{0,10}?(?:卡通?|[账帐賬帳][户戶])|\w{2,4}[银銀]行|尾[号號数數][为為]?"
    r"|末\w[位碼]|卡[号號]",
    r"[账帐賬帳][户戶]|戶口|信用卡|[网網][上银络路]|[线線][上下]|快捷|跨行|[本他]行|境[内外]"
    r"|[国國海][内外]|银联|手机",
    r"实时|自[动動]|活期|人民币|[约预]定|预约|本次|扫码|零钱|免密|微信|支付宝|财付通|工资|[现現]金"
    r"|[进進]行|薪[资資]|利息",
    r"(?:通[过過]|透過|使用|[经經从從])[^,]{0,10}$|[一-鿿*]{2,4}(?=[于於]?#?向[您你])|被|退税"
    r"|个人所得税",
    r"[您你的之于於在向有代好自][的好]?|閣下|[\W\da-z]",
)
_UNREAL = any_of(
    r"[将將]|[预預][计計]|待(?!遇)|[应應][还還缴繳付]|需|[请請]|尚未|未[还還缴繳支付出]|欠费|逾期"
    r"|到期|正在",
    r"[定拟擬][于於]|下[个個]?[月周週期次]|明[日天年]|[届屆][时時]|[没沒]有|[并並]?未(?!成功)"
    r"|不[会會]|[会會]在",
    r"可(?!用)|[即立尊]享|有机会|恭喜|邀|快来|特惠|限[时時]|抽奖|每|[如若]果?|凡|任意"
    r"|[首单單][笔筆]|发起|代付(?!成功)",
    r"[本上当當][月周週期年].{0,2}(?:消[费費]|支出|收入|簽賬)|[今昨]日.{0,2}(?:消[费費]|支出"
    r"|收款)#",
    r"(?:消[费費]|支出|收款)#[笔筆]|(?<!#)#月份?(?:共|消[费費]|支出)|[账帳][单單]已出"
    r"|[签簽][约約]|开通|设置|設定|[吗嗎?]|是否",
)
_APPLIED = re.compile(r"申[请請]")
_FAILED = re.compile(
    r"(?<![如若免])(?:失[败敗]|[未不]成功|被拒|拦截|攔截|未通[过過]|止付|拒[绝絕]|未能|未完成"
    r"|[无無]法完成|(?:交易"
    r"|订单)已?(?:关闭|取消))"
    r"|因.{0,12}不足"
)
_DOUBT = re.compile(
    r"等待|[处處]理中|审核|受理|已提交|[异異]常|可疑|是否|[请請][确確][认認]|预约(?!还款)"
)
_LATER = re.compile(
    r"[将將][于於在从會会自][^,。]{0,16}(?:扣|[转轉]出|過賬)|^,?(?:即可|即[送享]|就[送能])"
)
_CODE = re.compile(
    r"(?:[验驗][证證]|校验|[动動][态態]|[认認][证證]|otp ?)密?[码碼]\W{0,3}[为是為]?\W{0,3}#"
)
_HOLD = re.compile(r"[预預]先?授[权權](?!完成)|[冻凍][结結]|圈存|解[冻凍]")
_RELEASED = re.compile(r"撤[销銷]|取消|解[冻凍除]|[释釋]放")
_SMALL_PRINT = re.compile(r"(?:[如若](?:非|有|需|未|已|果)|非本人|[请請]勿|切勿|[请請]以)[^。¤]*")
CAME_BACK = re.compile(r"退[款货貨回还還刷]|[冲沖]正|撤[销銷]")
HEADING = re.compile(r".{0,10}(?:通知|提醒|成功|失[败敗]|到[账賬帳]|凭证)")
_TO_USER = re.compile(r"[向给給][您你]")
_EARNED = re.compile(r"工资|薪|公积金|奖金|利息|报销")


def _role(before: str, after: str) -> Role:
    before = before[-30:]
    if _STANDING_BEFORE.search(before) or _STANDING_AFTER.match(after):
        return "standing"
    return "extra" if _EXTRA.search(before) else "open"


def _claim(before: str, after: str, sign: str, whole: Outline) -> Claim:
    after, outline = _SMALL_PRINT.sub("", after), _SMALL_PRINT.sub("", whole.words)
    clause = re.split(r"[,;\n]| (?=\w{2,4}[银銀]行)", after)[0]
    said = f"{before}¤{clause}"
    verb = _bound_verb(before, after)
    direction = _direction(said, verb, sign)
    if verb and not direction and "收款人:◊" in after:
        direction = "out"
    is_back = re.search("已(?:原路)?退[回还還]", before + after) is not None
    if _CODE.search(outline):
        return Claim("notice", direction, said, is_doubted=True)
    if _HOLD.search(said) and not _FAILED.search(said) and not _UNREAL.search(said):
        return Claim("released" if _RELEASED.search(before + after) else "held", "out", said)
    if _UNREAL.search(_APPLIED.sub("", said)) or _LATER.match(after):
        is_mixed = (
            verb and re.search("已|成功", said) and not re.search("[将將请請]|[账帳][单單]", said)
        )
        return Claim("unclear" if is_mixed else "notice", direction, said, is_doubted=True)
    if _FAILED.search(outline) and not is_back:
        has_failed = _FAILED.search(before + after) and not CAME_BACK.search(outline)
        return Claim("notice" if has_failed else "unclear", direction, said, is_doubted=True)
    is_open = _DOUBT.search(outline) or _APPLIED.search(said) or _LATER.search(after)
    if (is_open and not is_back) or _HOLD.search(outline):
        return Claim("unclear", direction, said, is_doubted=True)
    if is_back:
        direction, said = "in", f"{before}¤{after}"
    is_attested = sign or _BALANCE.search(after) or _EVENT.search(before)
    is_plain = is_attested or _is_in_template_words(before)
    is_plain = is_back or (is_plain and not _AFTER_AN_AMOUNT.sub("", clause))
    is_moved = (verb or sign) and direction and is_plain and _ONE_OCCASION.search(before + after)
    return Claim("moved" if is_moved else "unclear", direction, said, is_terse=True)


def _is_in_template_words(before: str) -> bool:
    """Tense and negation stand before the verb, so no unknown word may."""
    before = _ASPECT.split(before)[-1]
    verb = _VERB.search(before)
    return not verb or not _BEFORE_A_VERB.sub("", before[: verb.start()])


def _bound_verb(before: str, after: str) -> re.Match[str] | None:
    """The nearest verb that says which way, or else the nearest."""
    verbs = list(_VERB.finditer(before))[::-1]
    if not _FIELD.search(before):  # "金额:" may stand some fields after its verb
        verbs = [each for each in verbs if _BETWEEN.fullmatch(before, each.end())]
    verbs += [each for each in _VERB.finditer(after[:24]) if _AFTER.match(after[: each.start()])]
    return next((each for each in verbs if not each["either"]), verbs[0] if verbs else None)


def _direction(said: str, verb: re.Match[str] | None, sign: str) -> Direction | None:
    if sign:
        return "out" if sign == "-" else "in"
    if not verb:
        return None
    if CAME_BACK.search(said) or (_TO_USER.search(said) and "收款" not in said):
        return "in"
    if re.search("收到(?![您你])", said) or re.search("(?:收到|[来來]自)◊", said):
        return "in"
    if re.search(r"向◊|[转轉汇匯][账賬帳款出].{0,12}[至给給到予](?![您你账賬帳])", said):
        return "out"
    if re.search("收到[您你]的?.{0,8}[缴繳付]", said):
        return "out"
    if not verb["either"]:
        return "out" if verb["out"] else "in"
    if _EARNED.search(said):
        return "in"
    if verb[0] == "交易":
        return (
            "out" if re.search("信用卡|贷记卡|在◊|[於于]◊|商[户戶]|支付宝|财付通", said) else None
        )
    return "out" if re.search("[您你]已|成功|向", said) and verb[0] != "提现" else None


CHINESE = Grammar(re.compile(r"[。!]"), _role, _claim)
