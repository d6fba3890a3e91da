"""Shared by the tests of skills."""

HINT = ("--hint", "a later request to deploy")
