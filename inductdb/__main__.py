"""The entry point of the `inductdb` command."""

import gc


def main() -> None:
    # Imports create many objects and little garbage, so collecting less often shortens the start.
    gc.set_threshold(200_000)
    from inductdb.shell import cli

    cli.main()


if __name__ == "__main__":
    main()
