"""HTML from templates, in which users' text stays text."""

import functools
from collections.abc import Iterable, Sequence

import jinja2
from markupsafe import Markup

from orch.present.wording import percent, plural, span


def render(template: str, **values: object) -> Markup:
    """A file under templates/. Every value is escaped, unless it is `Markup`."""
    return Markup(_templates().get_template(template).render(values))


def html_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    """A header that starts with ">" is aligned to the right."""
    return render("table.html", headers=headers, rows=rows)


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "span": span, "plural": plural}
    return environment
