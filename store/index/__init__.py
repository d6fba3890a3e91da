"""The SQLite cache from which lists and searches are answered. All of our SQL is here."""
