"""The templates, and the functions and filters that they use."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import jinja2

from record.actions.publishing.snapshot import plain_text
from record.rules.check_state import STATES
from record.state.checks import CheckView
from record.state.describe_numbers import number
from record.support.text import count
from record.views.graph import looks
from record.views.site import addresses, formulas, plots
from record.views.site.directory import Directory
from record.views.terminal import parts

NAMED_UNDER_TROUBLE = 8
"""How many of the entries that a cause reaches are named beside it. The rest get a list."""
_AT_THE_TOP = ("overview", "search")


class Templates:
    def __init__(self, name: str, warnings: Sequence[str], directory: Directory) -> None:
        self._environment = environment = jinja2.Environment(
            loader=jinja2.PackageLoader("record.views.site"),
            autoescape=True,
            finalize=lambda value: looks.printable(value) if type(value) is str else value,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        environment.globals |= {
            "site_name": name,
            "warnings": warnings,
            "directory": directory,
            "addresses": addresses,
            "frame": plots,
            "verdict": looks.verdict,
            "count": count,
            "unchecked": parts.unchecked,
            "CAN_FAIL": parts.CAN_FAIL,
            "NAMED_UNDER_TROUBLE": NAMED_UNDER_TROUBLE,
        }
        environment.filters |= {
            "utc": looks.utc,
            "number": number,
            "thousands": "{:,}".format,
            "typeset": formulas.typeset_line,
            "worst_first": _worst_first,
            "tally": parts.tally,
            "plain": plain_text,
        }

    def render(self, template: str, values: Mapping[str, Any]) -> str:
        """Each template also gets `up`, which leads from its page to the site's own folder."""
        up = "" if template in _AT_THE_TOP else "../"
        return self._environment.get_template(f"{template}.html").render(values, up=up)


def _worst_first(checks: Iterable[CheckView]) -> list[CheckView]:
    return sorted(checks, key=lambda check: STATES.index(check.state))
