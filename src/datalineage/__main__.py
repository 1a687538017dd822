from datalineage.cli import main

main()
