"""The options of the commands that may start a simulator to draw with."""

import click

sim_flag = click.option(
    "--sim", help="The run's simulator, if it is not built in: host:port or module:object."
)
sim_option_flag = click.option(
    "--sim-option", multiple=True, metavar="KEY=VALUE", help="An option of that simulator."
)
