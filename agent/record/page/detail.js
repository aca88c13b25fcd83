// One goal: its draft, semi-proof and final proof side by side, and what prover and model said.

const code = (text, absent) => (text ? element("pre", "", text) : element("p", "quiet", absent));
const column = (title, ...content) => element("div", "", element("h4", "", title), ...content);

function withHolesMarked(text, absent) {
  if (!text) return code(text, absent);
  const parts = text.split(new RegExp(`\\b(${run.holes.join("|")})\\b`));
  return element("pre", "", parts.map((part, place) => (place % 2 ? element("mark", "", part) : part)));
}

function showDetail(node, picked) {
  const goal = node.kind === "goal" ? node : node.above;
  const theorem = run.theorems[goal.theorem];
  const attempts = goal.children.filter((child) => child.kind === "attempt");
  const drafted = attempts.filter((attempt) => attempt.draft);
  const attempt =
    picked ??
    (node === goal ? null : node) ??
    attempts.findLast((each) => each.state === "proved" && each.draft) ??
    drafted.findLast((each) => each.semi_proof) ??
    attempts.findLast((each) => each.state === "proved") ??
    attempts.at(-1);
  const place = goal.above ? `A goal of ${theorem.name}, at depth ${goal.depth}` : theorem.name;
  const proof = goal.above ? goal.proof : theorem.proof;

  byId("detail").replaceChildren(
    element(
      "div", "",
      element(
        "div", "bar",
        element("h3", "", place),
        badge(stateOf(goal)),
        element("span", "quiet", `${theorem.file}:${theorem.line}`),
      ),
      goal.text && element("pre", "statement", goal.text),
      remarks(goal, theorem),
      attempts.length > 0 && element("div", "attempts", attempts.map((each) => chip(node, each, attempt))),
      element(
        "div", "columns",
        column("Draft", code(attempt?.draft, "No draft.")),
        column("Semi-proof", withHolesMarked(attempt?.semi_proof ?? (!goal.above && theorem.semi_proof), "No semi-proof.")),
        column("Final proof", code(proof, "No proof.")),
      ),
      attempt?.messages.length > 0 && column("The prover said", attempt.messages.map((message) => code(message))),
      shared(attempt ? [...goal.links, ...attempt.links] : goal.links),
      goal.exchanges.length > 0 && column("Model exchanges", goal.exchanges.map(exchange)),
    ),
  );
}

function remarks(goal, theorem) {
  const facts = goal.above
    ? [["Counterexample", goal.counterexample]]
    : [
        ["Counterexample", theorem.counterexample],
        ["Rests on", theorem.depends_on.join(", ")],
        ["Trusts", theorem.trusts.join(", ")],
        ["Why", theorem.message],
      ];
  if (goal.lemma) facts.push(["Claim", `${goal.lemma}, from ${goal.origin}`]);
  if (goal.reused) facts.push(["Reused", "a known proof of the same goal was replayed here"]);
  return facts
    .filter(([, text]) => text)
    .map(([label, text]) => element("p", "remark", element("b", "", `${label}: `), text));
}

function chip(node, attempt, current) {
  const pick = () => {
    showDetail(node, attempt);
    byId("detail").querySelector("[aria-pressed=true]").focus();
  };
  const made = button(`chip ${tone(attempt.state)}`, pick, `${attemptName(attempt)}: ${attempt.state}`);
  made.setAttribute("aria-pressed", attempt === current);
  return made;
}

function shared(links) {
  const entries = links.map((link) =>
    element("p", "", button("link", () => open(nodes[link.to]), nodes[link.to].headline), link.reused && " (reused)"),
  );
  return entries.length > 0 && column("Goals shared with other attempts", entries);
}

function exchange(said, place) {
  return element(
    "details", "",
    element("summary", "", `Call ${place + 1}, sample ${said.sample}`, said.error && ` (lost: ${said.error})`),
    element(
      "div", "columns",
      column("Prompt", said.system && code(said.system), code(said.prompt)),
      said.reasoning && column("Reasoning", code(said.reasoning)),
      column("Answer", code(said.answer, "No answer.")),
    ),
  );
}
