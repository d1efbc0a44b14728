"""The `inductdb` command."""

import gc


def main() -> None:
    gc.set_threshold(200_000)  # importing makes many objects and little garbage
    from inductdb.shell import cli

    cli.main()


if __name__ == "__main__":
    main()
