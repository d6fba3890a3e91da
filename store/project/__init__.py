"""The person's code: which project a folder belongs to, and where its branches stand."""
