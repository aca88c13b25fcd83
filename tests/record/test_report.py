import networkx as nx
import pytest

from agent.errors import BadInput
from agent.record.report import write_report
from agent.record.report_data import read_report_data
from tests.record.toy_runs import small_world, toy_folder

pytestmark = pytest.mark.anyio


@pytest.fixture
async def folder(tmp_path):
    return await toy_folder(tmp_path, small_world(), {"t": "top", "u": "other", "again": "top"})


async def test_each_goal_has_one_place_and_its_other_uses_are_links(folder):
    data = read_report_data(folder)
    goals = [node for node in data.nodes if node.kind == "goal"]
    assert sorted(goal.text.removeprefix("goal_") for goal in goals) == [
        "leaf", "left", "one", "other", "right", "top", "top",
    ]  # fmt: skip
    links = {
        (data.theorems[node.theorem].name, data.nodes[link.to].text)
        for node in data.nodes
        for link in node.links
        if link.reused
    }
    assert links == {("t", "goal_leaf"), ("u", "goal_left"), ("again", "goal_top")}
    assert (data.finished, data.usage.model_calls) == (False, 4)


async def test_graphml_reads_back_whatever_a_goal_holds(folder, tmp_path):
    data = folder.read("graph")
    data["nodes"][0]["text"] = 'a < b & "c"\x1b'
    folder.write("graph", data)
    graph = nx.read_graphml(write_report(folder, tmp_path / "graph.graphml"))
    assert set(graph.edges) == set(folder.read_graph().edges)
    assert graph.nodes["top"]["text"] == 'a < b & "c"\ufffd'


async def test_dot_quotes_its_labels_and_dashes_reuse(folder, tmp_path):
    data = folder.read("graph")
    data["nodes"][0]["text"] = r'"] \N'
    folder.write("graph", data)
    dot = write_report(folder, tmp_path / "graph.dot").read_text()
    assert r'"top" [label="\"] \\N", shape=box' in dot
    assert dot.count(" -> ") == len(data["edges"])
    assert '"left" [style=dashed]' in dot


async def test_a_later_format_and_an_unknown_suffix_are_refused(folder, tmp_path):
    with pytest.raises(BadInput, match=r"\.html, \.graphml, \.dot"):
        write_report(folder, tmp_path / "report.pdf")
    folder.write("graph", {**folder.read("graph"), "graph": {"version": 2}})
    with pytest.raises(BadInput, match=r"graph\.json was written by a later release"):
        write_report(folder, None)
    folder.events.write_text('{"event": "run_started", "version": 2}\n')
    with pytest.raises(BadInput, match=r"events\.jsonl was written by a later release"):
        write_report(folder, None)
