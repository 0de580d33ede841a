import click


# The flags are those of every service, so common's own parser reads them.
@click.command("serve", add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Serve a Python class or function as a policy."""
    from orch_common.launch import serve_policy

    serve_policy(arguments, "orch serve")
