from agent.record.trace import Agent, TheoremTrace, Trace, Tracer


def test_theorems_of_one_name_stay_apart():
    tracer, places = Tracer(), [("A.lean", 1), ("A.lean", 5), ("B.lean", 1)]
    for task, (file, line) in enumerate(places, 1):
        about = {"theorem": "example", "line": line}
        tracer.take({"event": "search_started", "file": file, **about})
        agent = {"task": task, "parent": None, "depth": 0, "goal": f"goal {task}"}
        tracer.take({"event": "task_started", **about, **agent})
    assert [(theorem.file, theorem.line) for theorem in tracer.theorems] == places
    assert [[a.task for a in theorem.agents] for theorem in tracer.theorems] == [[1], [2], [3]]


def test_the_tries_at_one_goal_are_numbered():
    endings = [("a", "gave up"), ("b", "closed"), ("a", "closed")]
    agents = [Agent(task=1, depth=0, goal=goal, status=status) for goal, status in endings]
    text = Trace(run="", theorems=[TheoremTrace(name="t", agents=agents)]).text()
    assert [line.partition(" (")[0].strip() for line in text.split("\n")[1:]] == [
        "[depth 0] a: gave up",
        "[depth 0] b: closed",
        "[depth 0, try 2] a: closed",
    ]
