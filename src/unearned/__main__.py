"""`python -m unearned` is the `unearned` command."""

from unearned._cli import main

if __name__ == "__main__":
    main(prog_name="unearned")
