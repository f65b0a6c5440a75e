"""`python -m boundlab` runs the command."""

from boundlab.cli.main import main

if __name__ == "__main__":
    main()
