"""A page is a heading and sections. It is one file that fetches nothing."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

from markupsafe import Markup

from orch.present.report.markup import render
from orch.present.report.text import markdown_text


@dataclass(frozen=True)
class Section:
    # The anchor in HTML and the key in JSON.
    name: str
    title: str
    # Sections are sorted by it: results 10, causes 30, episodes 50, latency 80, provenance 90.
    order: int
    html: Markup
    # A format that is left empty leaves the section out.
    markdown: str = ""
    data: Mapping[str, Any] = field(default_factory=dict)


def html_page(title: str, subtitle: str, sections: Iterable[Section]) -> str:
    script = _joined(".js")
    return render(
        "page.html",
        title=title,
        subtitle=subtitle,
        sections=[each for each in _in_order(sections) if each.html],
        style=Markup(_joined(".css")),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def markdown_page(title: str, subtitle: str, sections: Iterable[Section]) -> str:
    parts = [f"# {markdown_text(title)}", markdown_text(subtitle)]
    for section in _in_order(sections):
        if section.markdown:
            parts += [f"## {markdown_text(section.title)}", section.markdown]
    return "\n\n".join(parts) + "\n"


def _in_order(sections: Iterable[Section]) -> list[Section]:
    return sorted(sections, key=lambda section: section.order)


def _joined(suffix: str) -> str:
    files = sorted((resources.files(__package__) / "templates").iterdir(), key=lambda f: f.name)
    return "\n".join(file.read_text("utf-8") for file in files if file.name.endswith(suffix))
