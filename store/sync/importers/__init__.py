"""Reading what other tools have stored."""
