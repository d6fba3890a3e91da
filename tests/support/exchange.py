"""Shared by the tests of exchange."""


def cross(one, two):
    """Each imports what the other had before either merged."""
    for machine in (one, two):
        machine.ok("export", machine.home / "crossed.bundle", "--force")
    one.ok("import", two.home / "crossed.bundle", "--yes")
    two.ok("import", one.home / "crossed.bundle", "--yes")
    assert one.tree() == two.tree()
    one.assert_sound()
