import asyncio

import agent


def follow(event):
    if event["event"] == "task_started":
        print(event["depth"], event["goal"])


statement = "theorem twice (n : Nat) : n + n = 2 * n"
theorem = asyncio.run(agent.prove_async(statement, prover="lean", on_event=follow))
assert theorem.status == agent.Status.PROVED
