"""The library: a git repository of memory and skills. `compounded.store.api` is its public face."""

VERSION = "2.1.0"
