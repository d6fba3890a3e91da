"""Moving memory: bundles, remotes, merging, backups and purges."""
