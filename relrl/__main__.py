from relrl.cli import main

main()
