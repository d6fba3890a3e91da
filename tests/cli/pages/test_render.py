import pytest
from playwright.sync_api import sync_playwright

from support.machine import TOOLS, write
from support.model import LINT
from support.transcripts import typed

HOSTILE = "</script><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"


@pytest.fixture
def page(require):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=require(TOOLS["chromium"], "chromium is not installed"), env={"PATH": "/usr/bin:/bin"}
        )
        opened = browser.new_page()
        requests = []
        opened.on("request", lambda request: requests.append(request.url))
        yield opened
        assert len(requests) == 1
        assert opened.title() != "ran"
        browser.close()


def test_the_dashboard(me, page):
    me.ok("task", "add-bulk", write(me.home / "bulk.json", [f"chore {number}" for number in range(300)]))
    me.ok("user", "add", HOSTILE)
    me.ok("task", "add", HOSTILE)
    me.propose("deploy", "verified")
    me.ok("skill", "use", "deploy")
    page.goto(f"file://{me.json('dashboard', 'out.html')['file']}")
    assert "proposed -> verified" in page.inner_text("#news")
    assert "Waiting" not in page.inner_text("#news")
    assert HOSTILE in page.inner_text("#records")
    assert "2 more clean uses to trusted" in page.inner_text(".ladder")
    assert page.locator("#records tr").count() == 50
    page.fill("#filter", "chore 299")
    assert page.locator("#records tr").count() == 1
    assert "deploy" not in page.inner_text(".ladder")
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.click("#theme")
    assert page.evaluate(background) != light


def test_the_prompt_snapshot_is_what_the_hooks_send_and_changes_no_state(me, page):
    me.ok("user", "add", HOSTILE)
    me.topic("redis", "Availability is cached in redis", HOSTILE)
    question = "does redis cache availability?"
    page.goto(f"file://{me.json('prompt', 'out.html', question, CLAUDE_CODE_SESSION_ID='s1')['file']}")
    shown = page.locator("pre").all_text_contents()
    assert all(block in "\n".join(shown) for block in me.context("SessionStart", source="startup").split(">\n<"))
    recalled = me.context("UserPromptSubmit", prompt=question)
    assert HOSTILE in recalled
    assert recalled in shown


def test_the_dashboard_leads_with_what_the_rules_did_and_shows_nothing_empty(me, model, page):
    model.learn([typed("lint first")], {**LINT, "lesson": f"Lint. {HOSTILE}"})
    me.ok("review", "accept", "--all")
    me.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git commit -m slip"})
    page.goto(f"file://{me.json('dashboard', 'out.html')['file']}")
    assert page.inner_text(".plot").split() == ["lint-first", "1", "0"]
    assert "commit -m slip" in page.inner_text("#news")
    assert page.locator(".plot").bounding_box()["y"] < 250
    assert not page.locator(".ladder").count()


def test_a_note_that_is_its_own_title_is_shown_once_and_a_fact_keeps_its_key(me, page):
    me.ok("note", "Staging is reset")
    me.ok("knowledge", "add", "api", "api.example.com")
    page.goto(f"file://{me.json('dashboard', 'out.html')['file']}")
    shown = page.inner_text("#records")
    assert (shown.count("Staging is reset"), shown.count("api")) == (1, 2)
