"""Prints results for people. A command's table is the function of its name, in any module here. It takes the
result, and also the session if it has a second parameter."""

import importlib
import inspect
import pkgutil

from hotlens.session.session import Session


def print_result(command: str, result: object, session: Session) -> None:
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    table = next(table for module in modules if callable(table := getattr(module, command, None)))
    table(*(result, session)[: len(inspect.signature(table).parameters)])
