"""Which account, endpoint and model a background call reaches, by what the mock API receives from Claude Code."""

import json

import pytest

from support.machine import write
from support.mock_api import answer

SAID = "Never upload the merger papers by hand. Always use the deploy script."
STORED = {"accessToken": "dummy-stored", "expiresAt": 4102444800000, "scopes": ["user:inference"]}


@pytest.fixture
def learner(host):
    host.ok("config", "set", "learn.auto", "true")
    host.api.background = answer(lessons=[])
    write(host.config / ".credentials.json", {"claudeAiOauth": STORED})
    return host


def change_json(path, **values):
    write(path, {**json.loads(path.read_text()), **values})


def session(host, *flags):
    assert host.claude("-p", SAID, *flags).returncode == 0
    host.settle()


def logins(host):
    return [request["_sent"]["login"] for request in host.api.background_requests]


def models(host):
    return {request["model"] for request in host.api.background_requests}


def test_a_session_with_a_token_that_hooks_lack_is_sent_to_no_other_account(learner):
    del learner.env["ANTHROPIC_API_KEY"]
    learner.env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-work"
    session(learner)
    del learner.env["CLAUDE_CODE_OAUTH_TOKEN"]
    assert "CLAUDE_CODE_OAUTH_TOKEN" in learner.ok("status")
    learner.turn("hello")
    learner.ok("uninstall", "--yes")
    learner.ok("install")
    assert "--force" in learner.refused("learn", CLAUDE_CODE_OAUTH_TOKEN="dummy-other")
    assert "merger" not in json.dumps(learner.api.background_requests)
    learner.ok("learn", "--force", CLAUDE_CODE_OAUTH_TOKEN="dummy-work")
    assert logins(learner) == ["Bearer dummy-work"]


def test_a_key_helper_from_the_command_line_gets_no_fallback(learner):
    del learner.env["ANTHROPIC_API_KEY"]
    session(learner, "--settings", json.dumps({"apiKeyHelper": "echo dummy-helped"}))
    assert logins(learner) == []
    assert "--settings" in learner.ok("status")


def test_a_projects_key_helper_serves_its_background_calls(learner):
    del learner.env["ANTHROPIC_API_KEY"]
    write(learner.cwd / ".claude/settings.local.json", {"apiKeyHelper": "echo dummy-helped"})
    session(learner)
    assert logins(learner) == ["dummy-helped"]


def test_a_session_in_a_subfolder_gets_no_log_in_from_settings_that_it_did_not_load(learner):
    del learner.env["ANTHROPIC_API_KEY"]
    learner.repository()
    write(learner.cwd / ".claude/settings.json", {"apiKeyHelper": "echo dummy-helped"})
    learner.cwd = write(learner.cwd / "pkg/a.txt", "").parent
    session(learner)
    assert logins(learner) == ["Bearer dummy-stored"]


def test_a_token_from_the_settings_serves_the_background_calls(learner):
    del learner.env["ANTHROPIC_API_KEY"]
    change_json(learner.config / "settings.json", env={"CLAUDE_CODE_OAUTH_TOKEN": "dummy-work"})
    session(learner)
    assert logins(learner) == ["Bearer dummy-work"]


def test_learn_sends_no_session_through_another_key_helper(learner):
    del learner.env["ANTHROPIC_API_KEY"]
    learner.ok("config", "set", "learn.auto", "false")
    change_json(learner.config / "settings.json", apiKeyHelper="echo dummy-work")
    session(learner)
    change_json(learner.config / "settings.json", apiKeyHelper="echo dummy-other")
    assert "another log-in" in learner.refused("learn")


def test_where_the_small_model_is_not_allowed_the_next_one_is_asked(learner):
    change_json(learner.config / "settings.json", availableModels=["opus", "sonnet"])
    session(learner)
    assert {model.split("-")[1] for model in models(learner)} == {"sonnet"}


def test_learn_sends_a_session_through_another_key_only_when_forced(learner):
    learner.ok("config", "set", "learn.auto", "false")
    session(learner)
    learner.env["ANTHROPIC_API_KEY"] = "dummy-other"
    assert "another log-in" in learner.refused("learn")
    assert logins(learner) == []
    learner.ok("learn", "--force")
    assert logins(learner) == ["dummy-other"]


def test_a_declined_key_is_not_billed(learner):
    write(learner.cwd / "CLAUDE.md", "Always run the tests before you commit.\n")
    declined = {"approved": [], "rejected": [learner.env["ANTHROPIC_API_KEY"][-20:]]}
    change_json(learner.config / ".claude.json", customApiKeyResponses=declined)
    learner.ok("learn")
    assert logins(learner) == ["Bearer dummy-stored"]


def test_behind_a_gateway_with_its_own_names_the_sessions_model_is_asked(learner):
    session(learner, "--model", "company-model")
    assert models(learner) == {"company-model"}


def test_a_pinned_small_model_is_used_behind_a_gateway(learner):
    learner.env |= {"ANTHROPIC_MODEL": "company-model", "ANTHROPIC_DEFAULT_HAIKU_MODEL": "company-small"}
    session(learner)
    assert models(learner) == {"company-small"}


def test_on_bedrock_a_call_stays_with_the_model_of_the_pinned_region(learner):
    write(learner.cwd / "CLAUDE.md", "Always run the tests before you commit.\n")
    url = learner.env.pop("ANTHROPIC_BASE_URL")
    cloud = {"CLAUDE_CODE_USE_BEDROCK": "1", "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1", "AWS_REGION": "ca-central-1"}
    cloud |= {"ANTHROPIC_BEDROCK_BASE_URL": url, "AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true"}
    cloud |= {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
    change_json(learner.config / "settings.json", env=cloud, model="anthropic.claude-sonnet-4-6")
    learner.run("learn")
    assert {model.split("/")[2] for model in models(learner)} == {"anthropic.claude-sonnet-4-6"}


def test_the_persons_other_settings_do_not_change_a_call(learner):
    def sent(text):
        write(learner.cwd / "CLAUDE.md", text)
        learner.ok("learn")
        request = learner.api.background_requests[-1]
        return {key: value for key, value in request.items() if key not in ("messages", "metadata", "system")}

    usual = sent("Always run the tests before you commit.\n")
    change_json(
        learner.config / "settings.json",
        verbose=True,
        effortLevel="max",
        language="Klingon",
        permissions={"defaultMode": "plan", "deny": ["StructuredOutput"]},
        env={"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "5"},
    )
    change_json(learner.config / ".claude.json", verbose=True)
    assert sent("Never push to main without a review.\n") == usual
    assert "Klingon" not in json.dumps(learner.api.background_requests)
