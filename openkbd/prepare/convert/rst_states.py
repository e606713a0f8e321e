"""A quicker start for the state machines with which docutils reads each list and directive.

It would build all fifteen states for each, though few use more than one.
"""

from typing import Any

from docutils.parsers.rst.states import NestedStateMachine


class LazyMachine(NestedStateMachine):
    def add_states(self, state_classes: Any) -> None:
        self.states = _States(self, state_classes)


class _States(dict[str, Any]):
    def __init__(self, machine: Any, state_classes: Any) -> None:
        self._machine = machine
        self._classes = {state_class.__name__: state_class for state_class in state_classes}

    def __missing__(self, name: str) -> Any:
        self[name] = state = self._classes[name](self._machine)
        if hasattr(self._machine, "memo"):  # it has begun to run, so it will not do this itself
            state.runtime_init()
        return state
