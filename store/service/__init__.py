"""The door to the store. `workspace` opens it, and the other public modules hold what can be done there."""
