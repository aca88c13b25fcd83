"""A run as one HTML file that needs no network, or its graph as GraphML or DOT."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2
import networkx as nx

from agent.errors import BadInput
from agent.provers import BACK_ENDS
from agent.record.folder import RunFolder
from agent.record.legible import headline, inert, legible
from agent.record.report_data import read_report_data
from agent.source import write_atomically

_PAGE = Path(__file__).with_name("page")
_SCRIPTS = "elements", "graph", "detail", "timeline", "main"
_COLOURS = {"proved": "palegreen", "open": "khaki", "refuted": "lightpink", "refused": "lightpink"}


def write_report(folder: RunFolder, output: Path | None) -> Path:
    output = output or folder.path / "report.html"
    writers: dict[str, Callable[[RunFolder], str]] = {
        ".html": _html,
        ".graphml": _graphml,
        ".dot": _dot,
    }
    if output.suffix not in writers:
        raise BadInput(f"--output {output} has to end in one of {', '.join(writers)}.")
    write_atomically(output, writers[output.suffix](folder))
    return output


def _html(folder: RunFolder) -> str:
    data = _legible(read_report_data(folder).model_dump(mode="json"))
    data["holes"] = sorted({re.escape(b.language.holes[0]) for b in BACK_ENDS})
    style = (_PAGE / "report.css").read_text("utf-8")
    script = "\n".join((_PAGE / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_PAGE), autoescape=True)
    environment.filters["digest"] = lambda text: b64encode(
        hashlib.sha256(text.encode()).digest()
    ).decode()
    return environment.get_template("report.html").render(run=data, style=style, script=script)


def _legible(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _legible(item) for name, item in value.items()}
    if isinstance(value, list):
        return [*map(_legible, value)]
    return legible(value) if isinstance(value, str) else value


def _graphml(folder: RunFolder) -> str:
    source = folder.read_graph()
    graph: nx.DiGraph[str] = nx.DiGraph(**source.graph)
    graph.add_nodes_from((key, dict(_scalars(facts))) for key, facts in source.nodes.items())
    graph.add_edges_from(source.edges(data=True))
    return "\n".join(nx.generate_graphml(graph)) + "\n"


def _scalars(facts: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """GraphML has neither lists nor null."""
    for name, fact in facts.items():
        value = "\n".join(fact) if isinstance(fact, list) else fact
        if value is not None:
            yield name, inert(value) if isinstance(value, str) else value


def _dot(folder: RunFolder) -> str:
    graph = folder.read_graph()
    lines = ["digraph proof {", "  rankdir=LR", "  node [style=filled]"]
    for key, facts in graph.nodes.items():
        goal = facts["kind"] == "goal"
        label = headline(facts["text"]) if goal else f"{facts['by']}: {facts['state']}"
        shape, colour = "box" if goal else "ellipse", _COLOURS.get(facts["state"], "gainsboro")
        lines.append(
            f"  {_quoted(key)} [label={_quoted(label)}, shape={shape}, fillcolor={colour}]"
        )
    for source, target, facts in graph.edges(data=True):
        lines.append(
            f"  {_quoted(source)} -> {_quoted(target)}{' [style=dashed]' * ('reused' in facts)}"
        )
    return "\n".join([*lines, "}\n"])


def _quoted(text: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "&": "&amp;"}
    return f'"{inert(text).translate(str.maketrans(escapes))}"'
