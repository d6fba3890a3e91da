import pytest

from support.recall import names


@pytest.mark.parametrize(
    "query",
    [
        "retry count",
        "maxRetryCount",
        "getUserName",
        "user_name",
        "billing/invoice.py",
        "cafe",
        "部署",
        "デプロイ",
        "invoi",
        "2>&1",
    ],
)
def test_identifiers_accents_and_unspaced_scripts_are_found(me, query):
    me.topic(
        "found",
        "Notes",
        "max_retry_count and getUserName in src/billing/invoice.py at the café. "
        "我们先部署再测试。本番にデプロイする 2>&1",
    )
    me.topic("other", "Else", "nothing to see")
    assert names(me, "search", query) == ["found"]


@pytest.mark.parametrize(
    ("prompt", "recalled"),
    [("怎么部署这个服务", True), ("帮我看看这个服务的部署流程", True), ("这个函数是怎么写的", False)],
)
def test_a_chinese_sentence_recalls_by_its_words_and_not_by_its_grammar(me, prompt, recalled):
    me.topic("deploy", "部署流程", "这个是怎么做的：先运行测试")
    assert names(me, "recall", prompt) == ["deploy"] * recalled
