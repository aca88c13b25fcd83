import agent

result = agent.solve("examples/Lists.lean", theorems=["total_append"], timeout=60)
for theorem in result.theorems:
    print(theorem.name, theorem.status, theorem.proof)

verdict = agent.check(result.files[0].output, against="examples/Lists.lean")
for reason in verdict.reasons:
    print(reason.name, reason.reason)  # the two theorems that were not asked for
