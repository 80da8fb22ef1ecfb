"""The interactive console: an ordinary client, with commands that also look after the bot."""

import asyncio
import time
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import NestedCompleter, WordCompleter
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.history import FileHistory
from prompt_toolkit.patch_stdout import patch_stdout
from prompt_toolkit.shortcuts import CompleteStyle

from dialogue import UserError, printable, suggestion
from dialogue.bot import Bot
from dialogue.client import AsyncClient, BotError
from dialogue.messages import Delta, Error, Reply, Seen, Utterance
from dialogue_plugins.console import teach
from dialogue_plugins.console.view import View

COMMANDS = {
    "/help": "Show this list.",
    "/debug": "Show or hide labels, slots, who answered and the time per stage.",
    "/reset": "Forget this session: its forms, lists and timers.",
    "/correct LABEL": "Add what you last said to the data. TASK=LABEL for other tasks.",
    "/train": "Retrain in the background, then use the new model.",
    "/reload": "Read the config, flows and models again.",
    "/save [NAME]": "Write this conversation as a test.",
    "/quit": "Leave. So do Ctrl-C and Ctrl-D.",
}
_NAMES = [usage.split()[0] for usage in COMMANDS]


class Console:
    def __init__(self, bot: Bot, session: str) -> None:
        self._bot = bot
        self._client = AsyncClient(bot.endpoint, session=session, timeout=None)
        self._view = View()
        self._exchanges: list[tuple[str, Reply]] = []
        self._times: list[float] = []
        self._corrected: dict[int, dict[str, str]] = {}
        self._partial = ""
        self._training: asyncio.Task[None] | None = None
        history = bot.state / "history"
        history.touch(mode=0o600)
        self._prompt = PromptSession[str](history=FileHistory(history), reserve_space_for_menu=0)

    async def run(self) -> None:
        languages = ", ".join(self._bot.config.languages)
        self._view.note(f"{self._bot.config.path.name} ({languages}). Type /help for commands.")
        async with self._client:
            await self._client.subscribe(watch=True)
            with suppress(EOFError):
                listening = asyncio.create_task(self._show_pushes())
                try:
                    while True:
                        await self._handle(await self._read())
                finally:
                    for task in filter(None, (listening, self._training)):
                        task.cancel()
                        await asyncio.wait([task])
                    await self._client.cancel()

    async def _read(self) -> str:
        choices = list(teach.label_choices(self._bot.catalog.labels))
        labels = WordCompleter(choices, ignore_case=True, match_middle=True, sentence=True)
        completer = NestedCompleter(dict.fromkeys(_NAMES) | {"/correct": labels})
        try:
            with patch_stdout(raw=True):  # Timers and logs print above the line being typed.
                return await self._prompt.prompt_async(
                    self._prompt_text,
                    completer=completer,
                    complete_while_typing=False,
                    complete_style=CompleteStyle.READLINE_LIKE,
                    handle_sigint=False,
                )
        except KeyboardInterrupt:
            raise EOFError from None

    def _prompt_text(self) -> FormattedText:
        live = [("ansiyellow italic", f"mic › {self._partial}…\n")] if self._partial else []
        return FormattedText([*live, ("ansicyan bold", "you › ")])

    async def _handle(self, line: str) -> None:
        name, _, rest = line.strip().replace("\u3000", " ").partition(" ")
        try:
            if name.startswith(("/", "／")) and not self._is_payload(name):
                await self._command("/" + name[1:].lower(), rest.strip())
            elif name:
                await self._say(self._view.chosen(line))
        except BotError as refusal:
            self._view.problem(refusal.error.message)
        except UnicodeError:
            self._view.problem("That line isn't valid text. Check the terminal's encoding.")
        except (UserError, OSError) as error:
            self._view.problem(str(error))

    def _is_payload(self, word: str) -> bool:
        """Whether it is what a button would send, such as /inform{"size": "L"}."""
        label = word[1:].partition("{")[0]
        return word not in _NAMES and any(label in one for one in self._bot.catalog.labels.values())

    async def _say(self, text: str) -> None:
        async for answer in self._client.stream(text):
            if isinstance(answer, Delta):
                self._view.piece(answer.text)
            else:
                self._show(text, answer)

    def _show(self, text: str, reply: Reply) -> None:
        self._view.reply(reply)
        self._exchanges.append((text, reply))
        self._times.append(time.time())

    async def _command(self, name: str, argument: str) -> None:
        view = self._view
        # After a pick from an offer, it is the question before that was misunderstood.
        said = [
            number
            for number, (text, reply) in enumerate(self._exchanges)
            if text and reply.outcome != "picked"
        ]
        match name:
            case "/quit" | "/exit":
                raise EOFError
            case "/help":
                view.help(COMMANDS)
            case "/debug":
                view.debug = not view.debug
                view.note(f"Details are {'on' if view.debug else 'off'}.")
            case "/reset":
                await self._client.reset()
                self._exchanges, self._times, self._corrected, view.numbered = [], [], {}, []
                view.note("The session starts afresh.")
            case "/reload":
                await self._bot.reload()
                view.note("Reloaded.")
            case "/train" if self._training and not self._training.done():
                view.note("Training is already running.")
            case "/train":
                self._training = asyncio.create_task(self._train())
                view.note("Training in the background. Carry on talking.")
            case "/correct" | "/save" if not said:
                raise UserError("Say something to the bot first.")
            case "/correct":
                text, reply = self._exchanges[said[-1]]
                path, self._corrected[said[-1]] = teach.correct(self._bot, text, reply, argument)
                view.note(f"Added to {path}: “{text}”. /train learns it.")
            case "/save":
                path, doubts = teach.save(
                    self._bot, self._exchanges, self._times, self._corrected, argument
                )
                for doubt in doubts:
                    view.note(doubt, "yellow")
                view.note(
                    f"Saved as {path}. `dialogue test` will expect the replies in it, "
                    "so edit any that were wrong."
                )
            case _:
                raise UserError(f"There is no command {name}{suggestion(name, _NAMES)}. Try /help.")

    async def _train(self) -> None:
        try:
            broken = await teach.retrain(self._bot)
            for change in broken[:10]:
                self._view.note("“{text}” was {was}, and is now {now}.".format(**change), "yellow")
            if broken:
                self._view.note(
                    f"Changes to look at: {len(broken)}. "
                    "To go back, run `dialogue train CONFIG --undo`, then /reload."
                )
            self._view.note("Training has finished, and the new model is in use.")
        except UserError as error:
            self._view.problem(str(error))

    async def _show_pushes(self) -> None:
        """Timers, and what a recogniser or any other client says and is told."""
        while True:
            push = await self._client.next_push()
            match push.message if isinstance(push, Seen) else push:
                case Utterance(final=False, text=text):
                    self._partial = printable(" ".join(text.split()))[-200:]
                case Utterance(text=text):
                    self._partial = ""
                    self._view.heard(text)
                case Reply() as reply if push is reply:
                    self._show("", reply)
                case Reply() as reply:
                    self._view.reply(reply, own=False)
                case Error(message=message):
                    self._view.problem(message)
            self._prompt.app.invalidate()
