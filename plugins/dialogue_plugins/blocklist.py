"""A reviser that keeps a block list's phrases out of every responder's replies."""

from dialogue import ConfigPath, Response, Settings, Turn, hook
from dialogue.text import strings_in
from dialogue_models.generator.blocklist import read_blocklist
from dialogue_plugins.model_errors import as_user_errors

_INSTEAD = {"en": "Sorry, I can't say that.", "ja": "すみません、それについてはお話しできません。"}


class BlockListSettings(Settings):
    list: ConfigPath
    """A file of phrases and patterns."""
    instead: dict[str, str] = {}
    """What to say in place of a blocked text, by language."""


class BlockListPlugin:
    Settings = BlockListSettings

    def __init__(self, settings: BlockListSettings) -> None:
        self._settings = settings

    @hook
    def start(self) -> None:
        with as_user_errors():
            self._blocked = read_blocklist(self._settings.list)

    @hook
    async def revise(self, turn: Turn, response: Response) -> Response | None:
        texts = [response.text, response.speech, *strings_in(response.data)]
        texts += [option.title for option in response.expects.options] if response.expects else []
        if not any(self._blocked.blocks(turn.text, text) for text in texts if text):
            return None
        instead = _INSTEAD | self._settings.instead
        gap = response.text[len(response.text.rstrip()) :]  # A streamed sentence has one after it.
        text = instead.get(turn.lang, instead["en"]) + gap
        return response.model_copy(
            update={"text": text, "speech": None, "data": None, "expects": None}
        )
