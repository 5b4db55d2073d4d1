"""The options of an attachment, as `attach` takes them and a `checks` field states them."""

import math
import re
from collections.abc import Sequence
from typing import Any

from record.errors import RecordError
from record.formats.words import interval


def check_options(
    timeout: float | None = None,
    every: str | None = None,
    data: Sequence[str] = (),
    pass_pattern: str | None = None,
    fail_pattern: str | None = None,
    exit_status: bool | None = None,
) -> dict[str, Any]:
    """The options that are set, as they are stored."""
    if timeout is not None and not 0 < timeout < math.inf:
        raise RecordError("The timeout must be a positive number of seconds.")
    if every:
        interval(every)
    for pattern in filter(None, (pass_pattern, fail_pattern)):
        try:
            matches_nothing = re.search(pattern, "")
        except (re.error, OverflowError, RecursionError) as error:
            raise RecordError(f"{pattern!r} is not a regular expression: {error}.") from None
        if matches_nothing:
            raise RecordError(f"{pattern!r} matches any output, so it cannot judge a script.")
    if exit_status and pass_pattern:
        raise RecordError("Give either a pass pattern or --exit-status, not both.")
    options = {
        "timeout": timeout and float(timeout),
        "every": every,
        "data": sorted(set(data)),
        "pass_pattern": pass_pattern,
        "fail_pattern": fail_pattern,
        "exit_status": exit_status,
    }
    return {name: value for name, value in options.items() if value}
