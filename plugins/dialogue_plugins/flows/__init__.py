"""Rules and forms declared in TOML. An action is given a `Call`, and may raise `Refused`."""

from dialogue_plugins.flows.actions import Call, Refused

__all__ = ["Call", "Refused"]
