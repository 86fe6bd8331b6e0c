from finance_crew.cli import main

main()
