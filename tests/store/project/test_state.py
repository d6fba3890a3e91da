def test_reading_creates_nothing(me):
    me.repository()
    for command in (
        ("task", "list"),
        ("search", "x"),
        ("stats",),
        ("context",),
        ("report",),
        ("note", "list"),
        ("recall", "x y"),
    ):
        me.ok(*command)
    assert not me.config.exists()
    assert me.git("status", "--porcelain") == ""
