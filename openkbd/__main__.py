from openkbd.cli import main

main()
