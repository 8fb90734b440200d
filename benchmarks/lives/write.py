"""Write the invented life in story.toml as exports, with questions about them."""

import calendar
import csv
import json
import random
import re
import sys
import tomllib
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

type Item = dict[str, Any]

parse = datetime.fromisoformat


def save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")


def fill(value: Any, names: dict[str, str], rng: random.Random) -> Any:
    """Expand the templates in a value, innermost first."""
    if isinstance(value, dict):
        return {key: fill(part, names, rng) for key, part in value.items()}
    if isinstance(value, list):
        return [fill(part, names, rng) for part in value]

    def pick(match: re.Match[str]) -> str:
        if span := re.fullmatch(r"(\d+)-(\d+)", match[1]):
            return str(rng.randint(int(span[1]), int(span[2])))
        return rng.choice(match[1].split("|")) if "|" in match[1] else names[match[1]]

    while isinstance(value, str) and "{" in value:
        value = re.sub(r"\{([^{}]*)\}", pick, value)
    return value


def schedule(story: Item, routine: Item, rng: random.Random) -> list[date]:
    first, last = routine.get("since", story["first"]), routine.get("until", story["last"])
    days = [first + timedelta(n) for n in range((last - first).days + 1)]
    if "count" in routine:
        return sorted(rng.sample(days, routine["count"]))
    if "every" in routine:
        return days[:: routine["every"]]
    return [day for day in days if day.day == routine["monthday"]]


def add_filler(story: Item, rng: random.Random) -> None:
    """Append each routine's items to the story's own."""
    for routine in story["routine"]:
        for day in schedule(story, routine, rng):
            at = datetime.combine(day, time(rng.randint(8, 17), rng.randrange(60)))
            amount = round(rng.uniform(*routine.get("amount", (0, 0))), 2)
            names = {name: rng.choice(pool) for name, pool in story["pools"].items()}
            names |= {"amount": f"{amount:.2f}", "day": f"{day:%d %B %Y}".lstrip("0")}
            names["soon"] = f"{day + timedelta(rng.randint(2, 5)):%d %B}".lstrip("0")
            made = fill(routine, names, rng)
            if "pay" in made:
                story["pay"].append([str(day), *made["pay"], -amount])
            for kind in ("sms", "note", "event"):
                if kind in made:
                    start = at.replace(minute=0) if kind == "event" else at
                    story[kind].append(made[kind] | {"at": str(start)})
            parent = None
            for mail in made.get("mail", []):
                key = f"{rng.getrandbits(48):012x}"
                story["mail"].append(mail | {"id": key, "re": parent, "at": str(at)})
                parent, at = key, at + timedelta(minutes=rng.randint(10, 140))


def write_mail(story: Item, path: Path, zone: ZoneInfo) -> None:
    seen: dict[str, tuple[EmailMessage, str]] = {}
    chunks = []
    for n, mail in enumerate(sorted(story["mail"], key=lambda mail: mail["at"])):
        message, key, body = EmailMessage(), mail.get("id", f"n{n}"), mail["body"]
        at, subject = parse(mail["at"]).replace(tzinfo=zone), mail.get("subject")
        for header, default in (("from", ""), ("to", "me"), ("cc", "")):
            if who := mail.get(header, default):
                people = (story["people"].get(name, name) for name in who.split(","))
                message[header.title()] = ", ".join(people)
        message["Date"] = format_datetime(at)
        message["Message-ID"] = f"<{key}@{story['domain']}>"
        if mail.get("re"):
            parent, text = seen[mail["re"]]
            subject = subject or "Re: " + parent["Subject"].removeprefix("Re: ")
            message["In-Reply-To"] = parent["Message-ID"]
            chain = f"{parent.get('References', '')} {parent['Message-ID']}"
            message["References"] = chain.strip()
            body += f"\n\nOn {parent['Date']}, {parent['From']} wrote:\n"
            body += "\n".join(f"> {line}" for line in text.splitlines())
        message["Subject"] = subject
        sender = parseaddr(message["From"])[1]
        if mail.get("bulk"):
            message["List-Unsubscribe"] = f"<https://{sender.split('@')[1]}/u/{n}>"
        if mail.get("html"):
            lines = "\n".join(f"<p>{line}</p>" for line in body.splitlines())
            message.set_content(story["html"] % lines, subtype="html", cte="quoted-printable")
        else:
            message.set_content(body, cte="quoted-printable" if body.isascii() else "base64")
        if "attach" in mail:
            name, text = mail["attach"]
            subtype = "calendar" if name.endswith(".ics") else "plain"
            message.add_attachment(text, subtype=subtype, filename=name)
            message.set_boundary(f"part-{key}")  # The default is random.
        seen[key] = message, body
        raw = re.sub(r"(?m)^From ", ">From ", message.as_string())
        chunks.append(f"From {sender} {at.astimezone(UTC).ctime()}\n{raw}\n")
    save(path, "".join(chunks))


def write_calendar(story: Item, path: Path, zone: ZoneInfo) -> None:
    lines = story["calendar_head"].splitlines()

    def stamp(name: str, at: datetime) -> str:
        return f"{name};TZID={zone.key}:{at:%Y%m%dT%H%M%S}"

    def add(n: int, event: Item, at: datetime, extra: list[str]) -> None:
        end = at + timedelta(minutes=event.get("minutes", 60))
        lines.extend(["BEGIN:VEVENT", f"UID:e{n}@{story['domain']}"])
        lines.append(f"DTSTAMP:{min(at.date(), story['last']) - timedelta(30):%Y%m%d}T000000Z")
        lines.extend([stamp("DTSTART", at), stamp("DTEND", end), *extra])
        for name, key in (("SUMMARY", "title"), ("LOCATION", "place")):
            if key in event:
                lines.append(f"{name}:" + event[key].replace(",", r"\,"))
        status = "CANCELLED" if event.get("cancelled") else "CONFIRMED"
        lines.extend([f"STATUS:{status}", "END:VEVENT"])

    for n, event in enumerate(story["event"]):
        at, extra = parse(event["at"]), []
        clock = at.time()
        if "every" in event:
            extra = ["RRULE:FREQ=" + {1: "DAILY", 7: "WEEKLY"}[event["every"]]]
            if "until" in event:
                end = datetime.combine(parse(event["until"]), clock, zone).astimezone(UTC)
                extra[0] += f";UNTIL={end:%Y%m%dT%H%M%SZ}"
            extra += [stamp("EXDATE", parse(f"{day} {clock}")) for day in event.get("skip", [])]
        add(n, event, at, extra)
        for day, new in event.get("moved", {}).items():
            add(n, event, parse(new), [stamp("RECURRENCE-ID", parse(f"{day} {clock}"))])
        for day in event.get("dropped", []):
            old = parse(f"{day} {clock}")
            add(n, event | {"cancelled": True}, old, [stamp("RECURRENCE-ID", old)])
    save(path, "\r\n".join([*lines, "END:VCALENDAR", ""]))


def write_statements(story: Item, folder: Path) -> None:
    for account, opening in story["opening"].items():
        balance = Decimal(str(opening))
        with (folder / f"mallee-bank-{account}.csv").open("w", encoding="utf-8", newline="") as f:
            rows = csv.writer(f)
            rows.writerow(["Date", "Description", "Amount", "Balance", "Currency"])
            for day, owner, text, amount in sorted(story["pay"]):
                if owner == account:
                    balance += Decimal(str(amount))
                    figures = f"{amount:.2f}", f"{balance:.2f}"
                    rows.writerow([day, text, *figures, story["currency"]])


def write_documents(story: Item, folder: Path, rng: random.Random) -> None:
    for document in story["document"]:
        parts = [document["head"]]
        for n, (topic, own) in enumerate(document["topics"].items(), 1):
            chosen = rng.sample(document["clauses"], document["each"])
            clauses = fill(chosen, {"topic": topic}, rng)
            if own:
                clauses.insert(len(clauses) // 2, own)
            numbered = (f"{n}.{k} {clause}" for k, clause in enumerate(clauses, 1))
            parts.append("\n".join([f"{n}. {topic.upper()}", *numbered]))
        text = "\n\n".join([*parts, document["tail"]]) + "\n"
        for version, name in enumerate(document["names"], 1):
            save(folder / name, re.sub(r"\[\[(.*?)\|(.*?)\]\]", rf"\{version}", text))


def occurrences(event: Item, last: date) -> list[str]:
    """The days on which an event took place."""
    if event.get("cancelled"):
        return []
    first = parse(event["at"]).date()
    if "every" not in event:
        return [str(first)]
    span = (date.fromisoformat(event.get("until", str(last))) - first).days
    days = (str(first + timedelta(n)) for n in range(0, span + 1, event["every"]))
    gone = event.get("skip", []) + event.get("dropped", [])
    return [event.get("moved", {}).get(day, day)[:10] for day in days if day not in gone]


def compute(story: Item, calc: Item) -> str:
    """A count or a sum over the generated payments or events."""
    if calc["of"] == "pay":
        rows = [(day, text, amount) for day, _, text, amount in story["pay"]]
    else:
        rows = [(d, e["title"], 0) for e in story["event"] for d in occurrences(e, story["last"])]
    hits = [
        Decimal(str(amount))
        for day, text, amount in rows
        if str(calc["since"]) <= day <= str(calc["until"]) and re.search(calc["match"], text)
    ]
    return f"{-sum(hits):.2f}" if calc.get("sum") else str(len(hits))


def tolerant(story: Item, macro: str) -> str:
    """The regular expression for a date, time, number or named macro."""
    patterns, kind, value = story["patterns"], macro[0], macro[1:]
    if macro in patterns:
        return str(patterns[macro])
    if kind == "D":
        month, day = map(int, value.split("-"))
        return str(patterns["D"].format(d=day, m=month, mon=calendar.month_abbr[month]))
    if kind == "T":
        hour, minute = value.split(":")
        pattern = patterns["T"] + (patterns["hour"] if minute == "00" else "")
        return str(pattern.format(h=int(hour), h12=int(hour) % 12 or 12, minute=minute))
    whole, _, cents = value.partition(".")
    digits = f"{int(whole):,}".replace(",", r"[,\s]?")
    digits += rf"[.,]{cents.rstrip('0')}0?" if cents.strip("0") else ""
    pattern = rf"(?<![\d.]){digits}(?!\d)"
    if not cents and int(whole) < len(story["numbers"]):
        pattern += f"|(?<![a-z])({story['numbers'][int(whole)]})(?![a-z])"
    return pattern


def write_questions(story: Item, path: Path) -> None:
    lines = []
    for n, asked in enumerate(story["question"], 1):
        value = compute(story, asked["calc"]) if "calc" in asked else ""
        row = {"n": n, "question": asked["question"], "after": asked.get("after")}
        row["expected"] = asked["expected"].replace("{value}", value)
        for key in ("must", "must_not"):
            row[key] = [
                re.sub(r"<([A-Z][\w:.-]+)>", lambda m: f"(?:{tolerant(story, m[1])})", pattern)
                for pattern in (text.replace("{value}", value) for text in asked.get(key, []))
            ]
        row["evidence"] = asked.get("evidence", [])
        lines.append(json.dumps(row, ensure_ascii=False) + "\n")
    save(path, "".join(lines))


def write(folder: Path) -> None:
    """Write files/, sms.json, questions.jsonl and life.json into the folder."""
    story = tomllib.loads(Path(__file__).with_name("story.toml").read_text(encoding="utf-8"))
    rng, zone = random.Random(story["seed"]), ZoneInfo(story["life"]["timezone"])
    files = folder / "files"
    add_filler(story, rng)
    write_mail(story, files / "mail.mbox", zone)
    write_calendar(story, files / "calendar.ics", zone)
    write_statements(story, files)
    write_documents(story, files / "documents", rng)
    for note in story["note"]:
        name = f"{note['at'][:10]} {note['title']}.md"
        save(files / "notes" / name, f"# {note['title']}\n\n{note['body']}\n")
    messages = []
    for sms in sorted(story["sms"], key=lambda sms: sms["at"]):
        at = parse(sms["at"]).replace(tzinfo=zone).isoformat()
        messages.append({"from": sms["from"], "text": sms["text"], "received_at": at})
    for name, data in (("sms.json", messages), ("life.json", story["life"])):
        save(folder / name, json.dumps(data, ensure_ascii=False, indent=1) + "\n")
    write_questions(story, folder / "questions.jsonl")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
