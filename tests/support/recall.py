"""Shared by the tests of recall."""


def names(me, *arguments):
    return [row["name"] for row in me.json(*arguments)]
