"""Recording recipes as JSON, and as text to copy commands from."""

from hotlens.errors import UsageError
from hotlens.recipes.tools import GOALS, TOOLS, TOPICS, Wish, answered
from hotlens.reports.recipe.results import Recipe, Recipes


def recipes(wish: Wish, tool: str | None = None) -> Recipes:
    if tool is not None and tool not in TOOLS:
        raise UsageError(f"There is no tool {tool[:40]!r}. Choose one of: {', '.join(TOOLS)}")
    able = [name for name, each in TOOLS.items() if wish.goal in each.goals]
    if tool is not None and tool not in able:
        raise UsageError(f"{tool} cannot record the goal {wish.goal}. These can: {', '.join(able)}")
    return {
        "goal": wish.goal,
        "title": GOALS[wish.goal].title,
        "recipes": [_recipe(wish, each) for each in ([tool] if tool else able)],
        "goals": [{"id": name, "title": goal.title} for name, goal in GOALS.items()],
    }


def recipes_text(result: Recipes) -> str:
    """Each command is alone on its line."""
    lines = [f"# Goal: {result['title']}"]
    for recipe in result["recipes"]:
        lines += ["", f"## {recipe['title']} ({recipe['needs']})"]
        for step in recipe["steps"]:
            lines += [f"# {step['label']}:", step["command"]] if step["command"] else [f"# {step['label']}."]
        lines += ["#", "# It cannot tell:", *(f"#   - {topic}" for topic in recipe["cannotAnswer"])]
        lines += [f"# {caveat}" for caveat in recipe["caveats"]]
    others = ", ".join(goal["id"] for goal in result["goals"] if goal["id"] != result["goal"])
    return "\n".join([*lines, "", f"# Other goals: {others}", ""])


def _recipe(wish: Wish, name: str) -> Recipe:
    tool, topics = TOOLS[name], answered(wish.goal, name)
    caveats = list(tool.caveats)
    if wish.goal == "latency" and tool.latency_caveat:
        caveats.append(tool.latency_caveat)
    if wish.providers and not tool.takes_providers:
        caveats.append(f"This command does not record {', '.join(wish.providers)}.")
    return {
        "tool": name,
        "title": tool.title,
        "needs": tool.needs,
        "steps": [{"label": label, "command": command} for label, command in tool.steps(wish)],
        "answers": [TOPICS[topic] for topic in topics],
        "cannotAnswer": [text for topic, text in TOPICS.items() if topic not in topics],
        "caveats": caveats,
    }
