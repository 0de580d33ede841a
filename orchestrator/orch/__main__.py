from orch.cli import main

main(prog_name="orch")
