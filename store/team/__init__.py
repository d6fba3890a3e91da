"""The team's folder in a project's repository. It is read in place, as outside input."""
