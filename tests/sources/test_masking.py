import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeloom.features.ledger.texts.rules import read_text
from lifeloom.services.events.masking import has_one_time_code, mask_cards, mask_one_time_codes
from tests.harness.instance import SHARED
from tests.sources.test_placeholders import withholding

NOW = datetime(2027, 1, 4, tzinfo=UTC)
CODES = [
    "OTP for txn of INR 1,250.00 at AMAZON on card ending 1234 is 482193. Valid for 5 mins.",
    "Use the following verification code to sign in:\n\n482193\n\nIt expires soon.",
    "Here is your one-time password.\nDo not forward this mail.\n  482193\nThanks",
    "482193\nYour login code",
    "【招商银行】动态密码482193，您正在支付100.00元，任何人索取均为诈骗。",
    "【美团】482193（登录验证码，请完成验证），如非本人操作请忽略",
    "482193是您的验证码",
    "您的验证码是：４８２１９３",
    "[Web발신] 인증번호 [482193]를 입력해주세요",
]
# These do not say what they are, so they are kept, and withheld for an hour.
UNNAMED = [
    "Your Uber code is 4821. Never share it.",
    "4821 is your Facebook confirmation code",
    "Use 482193 to verify your account.",
    "Use 482193 as Microsoft account security code",
    "Your Apple Account Code is: 482193. Don't share it with anyone.",
    "Your WhatsApp code: 482-193",
    "Your confirmation code is 482193",
    "Your Steam Guard code: 4821K",
    "Telegram code: 48219",
    "Use code 48219345 to confirm you're signing in.",
    "Enter 482193 on the website to continue signing in",
    "DO NOT share this Sign In code. We will NEVER call you for it. Code 482193. Reply HELP",
    "Your SafeKey is 482193 for your purchase of $42.17",
    "Your confirmation code: 482-2QX",
    "账户代码为：482193。请勿与他人共享。",
    "您的授权码为 482193，10分钟内有效",
    "Your DoorDash code is 482193",
    "The door passcode is 4821",
    "门锁临时密码 482193",
    "Join Zoom Meeting\nMeeting ID: 823 4567 8901\nPasscode: 482193",
    "【丰巢】您的快递已到，请凭验证码482193取件",
    "Give your rider the one-time code 4821 when your order arrives",
    "请将验证码482193告知快递员",
    "Click https://app.example/m?t=71b0c9e2d482a55b3aa to sign in.",
    "重置密码：https://app.example/r/Zk482pQw9xLm2TtV",
]
NO_CODES = [
    "您尾号4821的卡消费120.00元。请勿泄露验证码\n95555",
    "Your parcel is in the locker. Code 482193. Do not share this code.",
    "Alarm code: 4821",
    "【菜鸟驿站】您的包裹已到站，请凭取件码8-3-2041到店领取",
    "【丰巢】凭取件码48219345至小区丰巢柜取件",
    "您尾号4821的卡消费120.00元。请勿向他人泄露验证码，如有疑问请致电：95555",
    "您尾号4821的信用卡消费120.00元，授权码482193。",
    "Rs 5000 debited from a/c 4821. Never share your OTP. Not you? Call 18002586",
    "INR 2500 spent on card 4821. Do not share OTP/PIN, helpline: 18001234",
    "Your flight is booked. Your confirmation code is ABC123.",
    "Your hotel confirmation code is 48219345",
    "Your promo code is 2027. Your pickup code: 4821",
    "The door code is 4821, see you at 7",
    "We will never ask for your verification code.\n© 2026 Example Ltd",
]


@pytest.mark.parametrize("text", CODES)
def test_a_code_is_found_and_masked(text):
    assert has_one_time_code(text)
    assert "482" not in mask_one_time_codes(text) and "４８２" not in mask_one_time_codes(text)


@pytest.mark.parametrize("text", UNNAMED + NO_CODES)
def test_other_numbers_are_left_alone(text):
    assert (has_one_time_code(text), mask_one_time_codes(text)) == (False, text)


@pytest.mark.parametrize("text", UNNAMED)
def test_a_code_that_is_kept_is_withheld(text):
    assert "482" not in withholding(text).hide(text)
    reading = read_text(text, NOW, "USD")
    assert reading is None or reading.verdict != "moved"  # nor is it booked


def public(name):
    if not (path := SHARED / f"samples/sms/{name}.jsonl").exists():
        pytest.skip("needs the shared samples")
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_every_public_code_is_withheld_even_if_its_message_is_kept():
    for each in public("verification_codes"):
        assert each["code"] not in withholding(each["text"]).hide(each["text"]).replace(" ", "")


def test_every_public_payment_is_kept_and_reads_the_same_with_its_codes_withheld():
    def reading(text):
        found = (read := read_text(text, NOW, "USD")) and read.sighting
        return found and (found.amount, found.currency, found.kind, found.occurred_at)

    for text in [each["text"] for each in public("transactions")]:
        assert not has_one_time_code(text)
        assert reading(withholding(text).hide(text)) == reading(text), text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Card 4111 1111 1111 1111 exp 12/29", "Card **** 1111 exp 12/29"),
        ("4111\xa01111\xa01111\xa01111", "**** 1111"),
        ("4111-1111-1111-1111 123", "**** 1111 123"),
        ("卡号6205500000000000004，谢谢", "卡号**** 0004，谢谢"),
        ("Amex 3782 822463 10005.", "Amex **** 0005."),
        ("Order number: 4111111111111111", None),
        ("订单号4111111111111111", None),
        ("4111111111111112 2026010212345678", None),
    ],
)
def test_card_numbers_keep_their_last_digits(text, masked):
    assert mask_cards(text) == (masked or text)


@given(st.text(), st.from_regex(r"[0-9]{6}", fullmatch=True))
def test_a_code_is_masked_wherever_it_stands(before, code):
    assert (
        code
        not in mask_one_time_codes(f"{before}\nYour verification code is {code}. Again: {code}")[
            -60:
        ]
    )
