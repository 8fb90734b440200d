"""An unticked box or an emptied field is saved like any other value."""

from playwright.sync_api import expect

from lifeloom.features.phone.apps import WECHAT


def test_a_phones_app_is_turned_off_and_on_and_its_box_stays_true(page, person):
    page.goto("/settings/sources/phone")
    box = page.get_by_label("微信", exact=True)
    for is_allowed in (False, True):
        with page.expect_response("**/phone/apps"):
            box.click()
        assert (WECHAT in person.read("/phone/apps")["allowed"]) == is_allowed
        expect(box).to_be_checked(checked=is_allowed)
    page.route("**/phone/apps", lambda route: route.abort())
    box.click()
    expect(page.locator("#toasts .error")).to_be_visible()
    expect(box).to_be_checked()


def test_a_memorys_emotion_is_cleared(page, person):
    person.write("/memories", content="I like the sea", category="preference", emotion="positive")
    page.goto("/memory")
    page.locator("summary", has_text="Correct").click()
    form = page.locator("details[name=correcting]")
    form.get_by_label("Emotion").select_option("")
    with page.expect_response("**/feedback"):
        form.get_by_role("button", name="Save").click()
    assert [each["emotion"] for each in person.items("/memories")] == [None]
