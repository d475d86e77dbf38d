"""Writes the table of options in api.md from the options themselves."""

import inspect
import re
from pathlib import Path

import vpcwidgets as vw
from vpcwidgets.checks.options import DISPLAY
from vpcwidgets.widgets.comparison import Comparison

PAGE = Path(__file__).with_name("api.md")


def page():
    checks = {
        name: inspect.signature(getattr(vw, name)).parameters
        for name in [*vw.Explorer.offered, "censoring"]
    }
    rows = ["| Option | Default | Of | Meaning |", "|---|---|---|---|"]
    for option in Comparison.known.values():
        owners = [name for name, taken in checks.items() if option.name in taken]
        lacking = [name for name in checks if name not in owners]
        if len(lacking) < 5:
            of = "all" + f" but {', '.join(lacking)}" * bool(lacking)
        else:
            of = ", ".join(owners) or ("plots and widgets" if option in DISPLAY else "widgets")
        rows.append(f"| `{option.name}` | `{option.default!r}` | {of} | {option.help} |")
    return re.sub(
        r"\| Option \| Default.*?\n\n",
        lambda _: "\n".join(rows) + "\n\n",
        PAGE.read_text("utf-8"),
        count=1,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
