"""What the adapters share. `host` is the base of those that have no plugin system to lean on."""
