"""A page in one file, which fetches nothing. Its templates extend `templates/page.html`."""

import base64
import hashlib
from typing import Any

import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined

from tagwright.files import FilePath, write_bytes
from tagwright.version import __version__

_SNIPPET = "window.vegaEmbed = vegaEmbed; window.vega = vega;"
# Every value is escaped unless a template says otherwise, so users' text stays text.
_TEMPLATES = Environment(
    loader=PackageLoader("tagwright.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(path: FilePath, template: str, **values: Any) -> None:
    """Fill a template and write it. In one, `figure(chart)` from `parts.html` draws a `Chart`."""
    script = f"{vl_convert.javascript_bundle(_SNIPPET)}\n{_TEMPLATES.get_template('page.js').render()}"
    # The page's policy lets this one script run, and no other.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = _TEMPLATES.get_template(template).render(
        script=script, digest=digest, version=__version__, **values
    )
    write_bytes(path, page.encode())
