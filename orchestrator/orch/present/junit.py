"""Comparisons as JUnit XML, which CI systems show as test results."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from orch.analyse.comparison import Comparison, Gate
from orch.present.comparison import conclusion, gate_line, remarks, task_label
from orch.present.wording import points

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit(comparisons: Sequence[Comparison], margin: float) -> str:
    """A suite for each comparison: a case for the gate, and one for each task."""
    root = Element("testsuites", name="orch")
    root.extend(_suite(each, each.gate(margin)) for each in comparisons)
    _count(root)
    ElementTree.indent(root)
    text = ElementTree.tostring(root, "unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{_NOT_XML.sub("?", text)}\n'


def _suite(comparison: Comparison, gate: Gate) -> Element:
    name = f"{comparison.candidate.name} against {comparison.base.name}"
    suite = Element("testsuite", name=name)
    overall = SubElement(suite, "testcase", classname=name, name="no regression")
    if not gate.passed:
        SubElement(overall, "failure" if comparison.complete else "error", message=gate_line(gate))
    SubElement(overall, "system-out").text = "\n".join(
        [*remarks(comparison), *conclusion(comparison)]
    )
    for task in comparison.tasks:
        case = SubElement(
            suite, "testcase", classname=f"{name}.{task.suite}", name=task_label(task)
        )
        counts = task.evidence.counts
        if counts.base_only if comparison.deterministic else task.verdict == "worse":
            lost = f"{counts.base_only} of {counts.pairs} episodes regressed"
            SubElement(case, "failure", message=f"{lost}: {points(counts.difference)} points.")
    _count(suite)
    return suite


def _count(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))
