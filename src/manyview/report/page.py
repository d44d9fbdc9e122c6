"""The report: one HTML page that works offline."""

import gzip
import json
import re
from base64 import b64encode
from graphlib import TopologicalSorter
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from manyview import __version__
from manyview.data.multiview import Views
from manyview.io.atomic import check_output, write_files
from manyview.preprocessing.scaling import SCALINGS
from manyview.report import REPORT_SIGNATURE
from manyview.report.findings import Findings
from manyview.report.payload import MOST_DESCRIBED, page_data
from manyview.report.repeating import python_lines

_TEMPLATES = Path(__file__).with_name("templates")
_SCORE_NAMES = {
    "acc": ("Accuracy", "the samples that are right, when each cluster stands for one label"),
    "purity": ("Purity", "the samples that have their cluster's most common label"),
    "nmi": ("NMI", "how much clusters and labels tell of each other"),
    "ari": ("ARI", "how alike they pair the samples, where chance gives 0"),
}


class Report(Findings):
    """What was read, what was found and how sure it is. Shows itself in a notebook; `save` writes the page.

    Its tables are attributes: `summary`, `map`, `features`, `features_by_level`, `covariates`, `survival` and
    `confusion`. `manyview.plots` draws them. `survival` names the metadata's columns of times and of events.
    """

    def __init__(
        self, model: Any, views: Views, *, survival: tuple[str, str] | None = None, command: str | None = None
    ):
        super().__init__(model, views, survival)
        self.command = command or python_lines(model, self.data)

    def html(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        data = page_data(self)
        text = json.dumps(data, separators=(",", ":"), allow_nan=False)
        return templates.get_template("page.html").render(
            report=self,
            version=__version__,
            scalings=SCALINGS,
            score_names=_SCORE_NAMES,
            most_described=MOST_DESCRIBED,
            n_shown=len(data["ids"]),
            has_items=bool(data["texts"] or data["pictures"]),
            has_markers=any(column["group"] == "marker" for column in data["columns"]),
            has_covariates=any(level["covariates"] for level in data["levels"]),
            has_numbered_columns=any(view.names is None for view in self.described_views.values()),
            packed=b64encode(gzip.compress(text.encode(), 3, mtime=0)).decode(),
            library=Markup((_TEMPLATES / "vendor" / "echarts.min.js").read_text("utf-8")),
            script=Markup(_script()),
        )

    def save(self, path: str | PathLike[str]) -> None:
        check_output(Path(path), REPORT_SIGNATURE)
        write_files({Path(path): self.html().encode(errors="replace")})

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts allow-downloads" style="width:100%;height:48rem;border:0"'
        return f'<div><iframe {frame} srcdoc="{escape(self.html())}"></iframe></div>'


def _script() -> str:
    """The modules as one, each after those that it imports. They then share one scope."""
    sources = {path.name: path.read_text("utf-8") for path in sorted((_TEMPLATES / "js").glob("*.js"))}
    imports = {name: re.findall(r'(?m)^import .* from "\./(.*)";$', source) for name, source in sources.items()}
    joined = "\n".join(sources[name] for name in TopologicalSorter(imports).static_order())
    return re.sub(r"(?m)^import .*\n|^export ", "", joined)
