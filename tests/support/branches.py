"""Shared by the tests of branches."""


def squash_a_child(me, into):
    me.git("checkout", "-b", "child", "feature")
    me.commit("c.txt")
    me.ok("task", "add", "on child")
    me.git("checkout", into)
    me.git("merge", "--squash", "child")
    me.git("commit", "-m", "Squashed")
