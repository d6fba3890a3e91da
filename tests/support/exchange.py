"""Shared by the tests of exchange."""


def cross(first, second):
    """Each imports what the other had before either merged."""
    for machine in (first, second):
        machine.ok("export", machine.home / "crossed.bundle", "--force")
    first.ok("import", second.home / "crossed.bundle", "--yes")
    second.ok("import", first.home / "crossed.bundle", "--yes")
    assert first.tree() == second.tree()
    first.assert_sound()
