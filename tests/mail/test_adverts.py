import pytest
from hypothesis import given
from hypothesis import strategies as st

from api.console.markup import with_links
from lifeloom.core.urls import host_of, spelt_out, urls_in
from lifeloom.features.mail.adverts import judge
from lifeloom.services.people.models import Party
from tests.mail.conftest import BULK, ME, load, mail

SHOP = "Acme <hello@acme.example>"
READ = [
    ("Your return flight BA169 is cancelled", "Choose a new flight by 6 January."),
    ("Gate change", "LH720 is delayed by two hours."),
    ("Good news, Wei", "Your parcel is on its way. Get 10% off next time with code THANKS10."),
    ("Your March bill", "It is ready. Upgrade now and save 20%."),
    ("We are updating our prices", "From 1 March your plan is going up to £14."),
    ("Thanks, and here is 10% off", "Order number: 112-4455667"),
    ("Weekly newsletter", "Dear parents, the trip form is due on Friday."),
    ("【东方航空】航班变动通知", "MU5101 改至 14:30 起飞。"),
    ("温馨提示", "您的信用卡账单已出，应还 3200 元。分期享限时优惠。"),
    ("三年级通知", "各位家长：周五前请交回执。"),
    ("About SH482", "It will not operate. You are on SH486 at 21:10. Save 20% on the lounge!"),
    ("It's on its way", "1Z999AA10123456784 arrives Thursday. Socks are 30% off."),
    ("We couldn't collect your Direct Debit", "84.20 is outstanding."),
    ("See you Wednesday", "You are seeing Dr Amin on 6 January."),
    ("quist.example expires in 7 days", "Auto-renew is off. Get 15% off with two years."),
    ("Correction to yesterday's message", "Please use this link instead."),
    ("列车停运通知", "您购买的1月6日G1234次列车因故停运。"),
    ("信用卡电子账单", "本期应还金额3,482.10元，到期还款日1月18日。分期享5折优惠！"),
    ("包裹已到驿站", "请凭取件码 6-2-1043 领取，超过3天将退回。"),
]
DROPPED = [
    ("Wei, your next flight awaits", "Fares from £49. Use code FLY2027."),
    ("20% off your order", "Hi Wei, for your first order: WELCOME10"),
    ("Upgrade your plan", "Save 30% today."),
    ("You left something behind", "Your cart expires soon. Shop now."),
    ("On the uses of boredom", "An essay. " * 200 + "Manage your subscription."),
    ("Travel weekly", "Strikes. Flight BA12 was cancelled on Monday."),
    ("Parenting picks", "Dear parents, toys are 30% off."),
    ("林女士，您的专属优惠券已到账", "满200减30，优惠码 VIP8888。"),
    ("(AD)您的会员即将到期", "续费"),
    ("Hello, Wei", "Your member number is AB123456.\nThe sale ends on 9 January at 23:59."),
    ("Your next flight from 29 EUR", "Book by 9 January. Manage your booking in our app."),
    ("科技周刊第12期", "本周要闻"),
]


@pytest.mark.parametrize(("subject", "body"), READ + DROPPED)
def test_bulk_mail_is_judged_by_whom_it_concerns(subject, body):
    verdict = judge(Party.of(SHOP), subject, body, False, lambda code: False)
    assert (verdict == "advert") == ((subject, body) in DROPPED)


def test_a_known_firms_sales_desk_sends_adverts():
    sender = Party.of("Air <deals@air.example>")
    assert judge(sender, "Escape to Auckland", "See fares", True, lambda code: False) == "advert"


def test_evidence_decides_where_words_do_not(account):
    events = load(
        account,
        mail("held", "Air <a@air.example>", "K7XQ2M now leaves from T3.", **BULK),
        mail("unheld", "Air <a@air.example>", "Z9ZZ9Z is our new jet.", **BULK),
        mail("known", "Choir <list@choir.example>", "We meet in the crypt.", **BULK),
        mail("pitch", "Choir <list@choir.example>", "Our CD is 20% off.", **BULK),
        mail("term", "Oak School <office@oak.example>", "Our newsletter.", **BULK),
        mail("coupon", SHOP, "Shop now.", subject="Use code SAVE20", **BULK),
        mail("headerless", SHOP, "Winter sale!\nUnsubscribe here"),
        mail("booked", "Agent <desk@agent.example>", "K7XQ2M, paid with SAVE20", 40),
        mail("joining", ME, "I am in.", 40, "Ann Bell <ann@choir.example>"),
    )
    dropped = {"unheld", "pitch", "Use code SAVE20", "headerless"}
    assert {title for title, event in events.items() if event.is_advert} == dropped
    assert {title for title, event in events.items() if not event.quiet} == {
        *("held", "known", "term")
    }


def test_links_are_kept_but_not_an_adverts_hundreds(account):
    html = (
        '<a href="https://ba.example@evil.example/a b">ba.example</a><a href="javascript:x">y</a>'
    )
    tracked = [f"https://t.example/{number}{'z' * 200}" for number in range(300)]
    many = "".join(f'<a href="{url}?h">Shop now</a>' for url in tracked)
    events = load(
        account,
        mail("change", SHOP, "A plain part without the link. " * 20, html=html),
        mail("Sale", SHOP, " ".join(tracked), html=many, **BULK),
    )
    assert events["change"].text.endswith("\nLinks:\nba.example: https://evil.example/a%20b")
    assert len(events["Sale"].text) < 8000 and "298 more links" in events["Sale"].text


@given(st.text(alphabet='a./:@\\"<>()[] 例а?&#\t', max_size=20))
def test_a_kept_address_is_found_whole_and_shown_with_its_host(rest):
    if url := spelt_out(f"https://a{rest}").rstrip(".:?"):
        assert urls_in(f"see {url} now") == {url} and url.isascii()
        assert f'host">{host_of(url)}</span>' in with_links(f"<b>{url} x", [(0, 2), (4, 6)])
