"""The command that serves the record to AI agents."""

import gc
import signal
from importlib.util import find_spec
from typing import Annotated

import typer
from typer import Option

from record.cli.frame import Answer, command
from record.errors import RecordError


@command("mcp", "record mcp --as claude")
def mcp(
    author: Annotated[
        str, Option("--as", metavar="NAME", help="The author of all that the agent does.")
    ] = "agent",
    allow_rulings: Annotated[
        bool,
        Option("--allow-rulings", help="Let it set statuses, confirm, acknowledge and unlink."),
    ] = False,
) -> Answer:
    """Serve the record to an AI agent, over MCP on standard input and output."""
    from record.project_folder import find_root

    root = find_root(".")
    if not author.strip():
        raise RecordError("--as needs a name, such as --as claude.", code="bad-option")
    if not find_spec("mcp") or not find_spec("mcp.server.mcpserver"):
        raise RecordError(
            "This needs version 2 of the MCP SDK. In your clone of claim-record:"
            " pip install '.[mcp]'",
            code="missing-extra",
        )
    from record.mcp.server import Server

    server = Server(root, author, allow_rulings=allow_rulings)
    # Unlike other commands this one lasts, so it must collect; but never what it has imported.
    gc.freeze()
    gc.enable()
    # An exception would wait for the thread that reads standard input. To end at once is safe:
    # each change is a transaction, and a running check ends when its pipe closes.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_DFL)
    server.run("stdio")
    raise typer.Exit  # Standard output is the client's, so nothing is printed.
