"""Short, seeded documents like a person's messages, receipts and notes, and queries about them.

Uses only the standard library, since the baseline imports it in its own environment.
"""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

SYLLABLES = "ba ke lo mi nu ra so ti ven dor han lis mar pel quin ros tam wes yor zen"
CHARACTERS = "安宝晨达恩丰光华佳康乐明宁鹏庆瑞盛泰旺欣雅悦泽金海山林云星龙"
THINGS = (
    "passport laptop bicycle sofa insurance prescription camera lease jacket mortgage "
    "kettle tickets glasses piano visa printer groceries headphones boiler textbook",
    "护照 电脑 自行车 沙发 保险 处方 相机 合同 外套 房贷 水壶 门票 眼镜 钢琴 签证 打印机 水果 耳机",
)
PLACES = (
    "Lisbon Oslo Leeds Denver Kyoto Nairobi Lyon Porto Austin Dublin Seoul Turin",
    "桂林 杭州 成都 西安 青岛 厦门 昆明 苏州 长沙 大连 南京 武汉",
)
DOCUMENTS = (
    (
        "I left the {thing} with {name} in {place}, can you pick it up?",
        "Paid {amount} to {name} for the {thing}, order {code}",
        "{name} says the {thing} will be ready once we are back from {place}",
        "Train {code} to {place} is delayed, tell {name} not to wait",
        "Remember to ask {name} about renewing the {thing}",
        "Dinner with {name} in {place} was lovely, we should go again",
    ),
    (
        "{thing}放在{place}的{name}那里了，你能去取吗？",
        "已向{name}支付{thing}费用{amount}元，单号{code}",
        "{name}说等我们从{place}回来{thing}就好了",
        "去{place}的{code}次列车晚点，让{name}别等了",
        "记得问{name}{thing}什么时候续期",
        "和{name}在{place}吃的晚饭很不错，下次再去",
    ),
)
QUERIES = (
    ("where did I leave the {thing}", "how much did I pay {name}", "{place} train delay", "{code}"),
    ("{thing}放在哪里了", "给{name}付了多少钱", "去{place}的火车晚点", "{name} {thing}"),
)


def documents(count: int) -> Iterator[dict[str, Any]]:
    """Two thirds are messages in threads of about twenty; a third are in Chinese."""
    chance = random.Random(1)
    for index in range(count):
        sitting = index // 30
        is_message = index % 3 > 0
        yield {
            "source": "chat" if is_message else "notes",
            "external_id": str(index),
            "kind": "message" if is_message else "document",
            "text": _filled(chance, DOCUMENTS, sitting % 3 == 0),
            "author": f"{SYLLABLES.split()[(sitting + index % 2) % 20]}ley" if is_message else None,
            "thread": str(sitting) if is_message else None,
            "occurred_at": (
                datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=30 * index)
            ).isoformat(),
        }


def queries(count: int) -> list[str]:
    """All different, so that no cache can answer one."""
    chance, found = random.Random(2), dict[str, None]()
    while len(found) < count:
        found[_filled(chance, QUERIES, len(found) % 3 == 0)] = None
    return list(found)


def _filled(chance: random.Random, templates: tuple[tuple[str, ...], ...], chinese: bool) -> str:
    name = chance.choices(CHARACTERS, k=2) if chinese else chance.choices(SYLLABLES.split(), k=3)
    return chance.choice(templates[chinese]).format(
        thing=chance.choice(THINGS[chinese].split()),
        place=chance.choice(PLACES[chinese].split()),
        name="".join(name).title(),
        amount=f"{chance.uniform(2, 900):.2f}",
        code=f"{chance.choice('DGKZ')}{chance.randrange(1000, 9999)}",
    )
