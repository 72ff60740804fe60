"""Prints results for people. A command's table is the function of its name, in any module here."""

import importlib
import pkgutil


def print_result(command: str, result: object) -> None:
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    next(table for module in modules if callable(table := getattr(module, command, None)))(result)
