"""What every feature needs: errors, files, text, secrets, settings, and the paths of the store."""
