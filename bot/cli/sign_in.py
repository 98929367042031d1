"""Commands that let people into the web pages. They work whether or not a service is running."""

import click

from bot.cli.options import CLI_USER


def _person(context: click.Context, parameter: click.Parameter, user: str | None) -> str | None:
    from bot.web.roles import is_person

    if user is not None and not is_person(user):
        raise click.BadParameter("Name one person as `readers` does, such as slack:U123 or web:NAME.")
    return user


@click.command("sign-in")
@click.argument("user", required=False, callback=_person)
def sign_in(user: str | None) -> None:
    """Print a link that signs someone in to the web pages.

    USER, such as slack:U123 or web:NAME, becomes an employee unless they have a role.
    Without USER, the link is the local operator's.
    """
    from bot.cli.target import deployment_engine
    from bot.cli.terminal import show
    from bot.people.audit import note
    from bot.settings.loading import load_settings
    from bot.web import roles, sessions
    from bot.web.links import address_of, operator_link

    address = address_of(load_settings())
    with deployment_engine().begin() as connection:
        if user is None:
            link = operator_link(connection, address)
        elif (role := roles.granted(connection, user)) is roles.Role.NONE:
            raise click.ClickException(f"{user} is barred. To lift that: footnote role {user} employee")
        else:
            roles.grant(connection, user, role or roles.Role.EMPLOYEE, CLI_USER)
            note(connection, user, "was given a sign-in link", f"on the {CLI_USER}")
            link = sessions.new_link(connection, address, user)
    show(link)
    show(f"It signs in {user or 'the operator'} once, within {sessions.LINK_MINUTES} minutes.", err=True)


@click.command()
@click.argument("user", required=False, callback=_person)
@click.argument("word", metavar="[ROLE]", required=False, type=click.Choice(["none", "employee", "editor", "operator"]))
def role(user: str | None, word: str | None) -> None:
    """Grant a role in the web pages, or list the grants.

    ROLE is employee, editor or operator; none bars USER from the pages.
    """
    from bot.cli.target import deployment_engine
    from bot.cli.terminal import show
    from bot.web import roles

    with deployment_engine().begin() as connection:
        if user and word:
            roles.grant(connection, user, roles.BY_WORD[word], CLI_USER)
        lines = [f"{row.user}  {row.role}" for row in roles.grants(connection) if user in (None, row.user)]
    show("\n".join(lines) or f"{user or 'Nobody'} has been granted {'no' if user else 'a'} role.")


COMMANDS: list[click.Command] = [sign_in, role]
