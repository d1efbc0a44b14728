from inductdb.shell.cli import main

main()
