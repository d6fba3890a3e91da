"""Notes of every kind, tasks and USER.md: saving, recalling, rendering and exporting them."""
