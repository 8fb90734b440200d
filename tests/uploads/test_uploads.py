import io
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lifeloom.core.columns import new_id
from lifeloom.core.errors import NotFoundError
from lifeloom.services.events.orphaned_files import delete_orphaned_files
from lifeloom.services.intake import uploads
from lifeloom.services.intake.file_names import time_in_name
from tests.pictures import HAS_CJK_FONT, screenshot

SMALL = (600, 400)


def stored_files(person):
    return [
        p for p in (person.instance.home / "files" / str(person.user_id)).rglob("*") if p.is_file()
    ]


@pytest.mark.skipif(not HAS_CJK_FONT, reason="needs a Chinese font")
def test_a_screenshot_is_found_by_its_words_with_no_model(person):
    upload_id = person.upload(screenshot(["下周去桂林订Hilton酒店", "Train G1234 leaves at noon"]))
    assert person.settle()["failed"] == 0
    upload = person.read(f"/uploads/{upload_id}")
    assert (upload["status"], upload["error"]) == ("done", None)
    for query in ("桂林", "酒店", "hilton", "桂林 酒店", "g1234", "trains"):
        assert [hit["event_id"] for hit in person.search(query)] == upload["event_ids"], query
    assert person.read(f"/events/{upload['event_ids'][0]}")["kind"] == "screenshot"
    thumbnail = Image.open(io.BytesIO(person.get(f"/uploads/{upload_id}/thumbnail").content))
    assert thumbnail.width <= 512


def test_the_same_content_is_one_upload_even_at_the_same_moment(person):
    data = screenshot(["twice"], SMALL)

    def send(number):
        return person.ok("POST", "/uploads", files={"file": (f"{number}.png", data)})

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(send, range(8)))
    assert len({answer["id"] for answer in answers}) == 1
    assert sorted(answer["duplicate"] for answer in answers) == [False] + [True] * 7
    person.settle()
    assert len(person.items("/events")) == 1
    assert person.get(f"/uploads/{answers[0]['id']}/file").content == data


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "GIF", "HEIF"])
def test_formats_are_told_by_content(person, kind):
    upload_id = person.upload(screenshot(["Parcel locker 4417"], SMALL, kind), "misnamed.png")
    person.settle()
    assert person.read(f"/uploads/{upload_id}")["media_type"] != "image/png"
    assert len(person.search("locker")) == 1


def _absurd():
    data = io.BytesIO()
    Image.new("1", (40_000, 40_000)).save(data, "PNG")
    return data.getvalue()


@pytest.mark.parametrize(
    ("make", "status", "cause"),
    [
        (lambda: b"", 422, "empty"),
        (lambda: screenshot(["cut"], SMALL)[:-200], 422, "cut off"),
        (lambda: b"\x7fELF" + bytes(500), 415, "not supported"),
        (lambda: b"\x89PNG\r\n\x1a\n" + bytes(50 * 1024 * 1024), 413, "50 MB"),
        (lambda: bytes(60 * 1024 * 1024), 413, "50 MB"),
        (_absurd, 413, "megapixels"),
    ],
    ids=["empty", "cut", "unsupported", "just over", "far over", "pixels"],
)
def test_a_bad_file_is_refused_and_leaves_nothing(person, make, status, cause):
    response = person.post("/uploads", files={"file": ("bad.png", make())})
    assert response.status_code == status
    assert response.headers["content-type"] == "application/problem+json"
    assert cause in response.json()["detail"]
    assert person.items("/uploads") == []
    assert stored_files(person) == []


def test_a_body_of_undeclared_length_meets_the_same_limit(person):
    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.png"\r\n\r\n'
        yield from (bytes(1024 * 1024) for _ in range(52))

    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert person.post("/uploads", content=body(), headers=headers).status_code == 413


def test_a_batch_accepts_and_refuses_each_file_on_its_own(person):
    good = screenshot(["batch"], SMALL)
    parts = [("file", ("a.png", good)), ("file", ("b.png", b"")), ("file", ("c.png", good))]
    first, empty, repeat = person.ok("POST", "/uploads/batch", files=parts)["items"]
    assert (first["error"], first["duplicate"]) == (None, False)
    assert (empty["id"], "empty" in empty["error"]) == (None, True)
    assert (repeat["id"], repeat["duplicate"]) == (first["id"], True)
    assert "batch" in person.post("/uploads", files=parts).json()["detail"]


def test_deleting_an_upload_deletes_what_came_from_it(person, model):
    person.use(model)
    upload_id = person.upload(screenshot(["Quince jelly"], SMALL))
    person.settle()
    assert person.search("quince") and person.search("marmalade")
    person.ok("DELETE", f"/uploads/{upload_id}")
    assert person.search("quince") == person.search("marmalade") == person.items("/events") == []
    assert person.get(f"/uploads/{upload_id}").status_code == 404
    assert stored_files(person) == []


def test_deleting_an_upload_while_it_is_read_leaves_nothing(person):
    for number in range(6):
        person.ok("DELETE", f"/uploads/{person.upload(screenshot([f'race {number}'], SMALL))}")
    assert person.settle()["failed"] == 0
    assert person.items("/events") == stored_files(person) == []


def test_capture_time_comes_from_exif_then_the_name_then_the_file(person):
    person.ok("PATCH", "/me", json={"timezone": "Asia/Shanghai"})
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2023:05:06 07:08:09"
    photo = io.BytesIO()
    Image.new("RGB", SMALL).save(photo, "JPEG", exif=exif)

    def dated(data, name):
        form = {"modified_at": "2021-01-01T00:00:00Z"}
        upload_id = person.ok("POST", "/uploads", files={"file": (name, data)}, data=form)["id"]
        return person.read(f"/uploads/{upload_id}")["occurred_at"]

    assert dated(photo.getvalue(), "IMG_20220101_120000.jpg") == "2023-05-05T23:08:09Z"
    assert (
        dated(screenshot(["a"], SMALL), "Screenshot_20220101-120000.png") == "2022-01-01T04:00:00Z"
    )
    assert dated(screenshot(["b"], SMALL), "b.png") == "2021-01-01T00:00:00Z"


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)),  # noqa: DTZ001
    st.sampled_from(
        [
            "Screenshot_%Y%m%d-%H%M%S.png",
            "Screenshot_%Y-%m-%d-%H-%M-%S-123_com.tencent.mm.jpg",
            "Screenshot %Y-%m-%d at %-I.%M.%S\u202f%p.png",
            "Bildschirmfoto %Y-%m-%d um %H.%M.%S.png",
            "Screenshot from %Y-%m-%d %H-%M-%S.png",
            "Screenshot %Y-%m-%d %H%M%S.png",
            "截屏%Y-%m-%d %H.%M.%S.png",
            "微信图片_%Y%m%d%H%M%S.jpg",
        ]
    ),
)
def test_times_in_file_names(moment, pattern):
    assert time_in_name(moment.strftime(pattern)) == moment.replace(microsecond=0)


@pytest.mark.parametrize(
    ("time", "hour"), [("9.05.12 p.m.", 21), ("晚上9.05.12", 21), ("凌晨12.05.12", 0)]
)
def test_parts_of_the_day_in_file_names(time, hour):
    assert time_in_name(f"截圖 2026-03-01 {time}.png").hour == hour


@pytest.mark.parametrize(
    "name", ["IMG_1234.png", "mmexport1709620211123.jpg", "20241399_250000.png"]
)
def test_other_numbers_in_names_are_not_times(name):
    assert time_in_name(name) is None


def test_files_without_a_row_are_cleared_once_they_are_old(account, time_travel):
    files, orphan = account.app.files, new_id()
    with account.transaction() as tx:
        kept = uploads.accept(tx, "a.png", screenshot(["kept"], SMALL)).id
    files.write(account.user_id, orphan, "original", b"left by a crash")
    delete_orphaned_files(account.app, account.user_id)
    assert files.read(account.user_id, orphan, "original")
    time_travel.advance(hours=2)
    delete_orphaned_files(account.app, account.user_id)
    assert files.read(account.user_id, kept, "original")
    with pytest.raises(NotFoundError):
        files.read(account.user_id, orphan, "original")


def test_two_files_are_pointed_to_the_batch_route(person):
    answer = person.post(
        "/uploads", files=[("file", (name, b"text")) for name in ("a.txt", "b.txt")]
    )
    assert answer.is_client_error and "/uploads/batch" in answer.text
