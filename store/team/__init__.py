"""A team's folder: reading it, the person's yes to it, and sharing into it."""
