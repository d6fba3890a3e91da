"""Moving history between stores: bundles, merging, sync, backups, and the purges that travel with them."""
