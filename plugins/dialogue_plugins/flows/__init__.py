"""Rules and forms declared in TOML. `Call` is what an action is given."""

from dialogue_plugins.flows.actions import Call

__all__ = ["Call"]
