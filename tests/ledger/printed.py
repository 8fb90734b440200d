"""Writes small PDFs."""

from hashlib import md5

from cryptography.hazmat.decrepit.ciphers.algorithms import ARC4
from cryptography.hazmat.primitives.ciphers import Cipher

PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
SIZE = 8
FONT = b"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>"


def rc4(key, data):
    return Cipher(ARC4(key), None).encryptor().update(data)


def content(lines):
    """A line is pairs of a place and a text. A place below zero is the text's right end."""
    return "".join(
        f"BT /F {SIZE} Tf {x if x > 0 else -x - 0.6 * SIZE * len(text)} {800 - 12 * number} Td "
        f"<{text.encode('cp1252').hex()}> Tj ET\n"
        for number, line in enumerate(lines)
        for x, text in line
    ).encode()


def pdf(pages, password=None):
    owner, lock = b"o" * 32, b""
    key = md5(((password or "").encode() + PADDING)[:32] + owner + b"\xfc\xff\xff\xffid").digest()[
        :5
    ]
    if password:
        sums = (owner.hex().encode(), rc4(key, PADDING).hex().encode())
        lock = b"/ID[(id)(id)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>" % sums
    kids = b" ".join(b"%d 0 R" % (3 + 2 * n) for n in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages)),
    ]
    for lines in pages:
        number, stream = len(objects) + 2, content(lines)
        if password:
            stream = rc4(md5(key + number.to_bytes(5, "little")).digest()[:10], stream)
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 700 820]/Contents %d 0 R"
            b"/Resources<</Font<</F%s>>>>>>" % (number, FONT),
            b"<</Length %d>>stream\n%s\nendstream" % (len(stream), stream),
        ]
    body = b"".join(b"%d 0 obj%s endobj\n" % each for each in enumerate(objects, 1))
    return b"%%PDF-1.4\n%strailer<</Root 1 0 R%s>>\n%%%%EOF" % (body, lock)
