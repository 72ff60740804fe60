from typing import TypedDict


class RecipeStep(TypedDict):
    label: str
    command: str | None


class Recipe(TypedDict):
    tool: str
    title: str
    needs: str  # the system and the rights
    steps: list[RecipeStep]
    answers: list[str]  # what the trace will tell
    cannotAnswer: list[str]
    caveats: list[str]


class RecipeGoal(TypedDict):
    id: str
    title: str


class Recipes(TypedDict):
    goal: str
    title: str
    recipes: list[Recipe]  # for the tool asked for, or else for each that can record the goal
    goals: list[RecipeGoal]  # all that there are
