"""What several commands take."""

from pathlib import Path

import click

CLI_USER = "command line"  # who the audit log says did it

docs_option = click.option(
    "--docs",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    metavar="FOLDER",
    help="The folder of documents. Default: FOOTNOTE_DOCS.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
