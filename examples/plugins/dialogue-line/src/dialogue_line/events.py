"""The parts of LINE's webhook events that a bot needs, and the sessions that they belong to."""

from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

PREFIX = "line:"


def _at(*paths: str, default: Any = None) -> Any:
    choices = (AliasPath(*path.split(".")) for path in paths)
    return Field(default, validation_alias=AliasChoices(*choices))


class Mention(BaseModel):
    index: int
    """In UTF-16 units, as is `length`."""
    length: int
    of_bot: bool = _at("isSelf", default=False)


class Event(BaseModel):
    id: str = Field(validation_alias="webhookEventId")
    type: str
    mode: str = "active"
    reply_token: str | None = _at("replyToken")
    user: str | None = _at("source.userId")
    group: str | None = _at("source.groupId", "source.roomId")
    message_type: str | None = _at("message.type")
    text: str | None = _at("message.text", "postback.data")
    mentions: list[Mention] = _at("message.mention.mentionees", default=[])

    @property
    def session(self) -> str:
        return PREFIX + ":".join(filter(None, [self.group, self.user]))

    @property
    def utterance(self) -> str:
        """The text without its mentions of the bot, unless they are all that it has."""
        text = self.text or ""
        units = text.encode("utf-16-le")
        for mention in sorted(self.mentions, key=lambda each: -each.index):
            if mention.of_bot:
                units = units[: 2 * mention.index] + units[2 * (mention.index + mention.length) :]
        return units.decode("utf-16-le", "replace").strip() or text.strip()


class Webhook(BaseModel):
    events: list[Event]


def chat_of(session: str) -> str:
    """The id of the group, or else the user, that a session's messages go to."""
    return session.removeprefix(PREFIX).partition(":")[0]
