"""The command that starts a project."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from record.cli.frame import Answer, command

if TYPE_CHECKING:
    from record.views.terminal.screen import Screen


@command("init", "record init my-research\nrecord init --agents")
def init(
    folder: Annotated[str, Argument(help="The project's folder.")] = ".",
    agents: Annotated[
        bool, Option("--agents", help="Add a guide for AI agents to AGENTS.md.")
    ] = False,
) -> Answer:
    """Start a project."""
    from record.project import Project
    from record.project_folder import TRACKED_STORE, create, is_in_git
    from record.support import git

    existed = Path(folder, "record.db").exists()
    project = Project(create(folder))
    root = project.root
    said = [f"{root} is already a project." if existed else f"Started a record in {root}"]
    warnings = []
    if git.is_tracked(root, "record.db"):
        warnings.append(TRACKED_STORE)
    elif is_in_git(root) and not project.journal.exists():
        warnings.append("Git ignores record.db. Run `record sync` to share the record through git.")
    guide = None
    if agents:
        from record.actions.starting.agent_guide import add_agent_guide

        guide = add_agent_guide(project)
        said.append(f"{guide.path} {'now' if guide.written else 'already'} has the agents' guide.")
        said.append(f"Their MCP server is: record -C {shlex.quote(str(root))} mcp --as NAME")

    def view(out: "Screen") -> None:
        for line in said:
            out.line(line, clip=False)
        out.warn(warnings)

    data = {"root": root, "created": not existed, "warnings": warnings}
    return Answer(data | {"guide": guide} if guide else data, view)
