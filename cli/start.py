"""The command line as a host's plugin starts it, perhaps before its packages are installed."""

from compounded.hooks import hosts

if __name__ == "__main__":
    hosts.ensure_packages()
    from .main import main

    main()
