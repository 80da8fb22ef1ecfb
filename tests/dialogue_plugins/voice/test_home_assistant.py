"""The calls that Home Assistant's integration makes, through the `wyoming` package that it uses."""

import asyncio

import pytest
from wyoming.asr import Transcript
from wyoming.client import AsyncTcpClient
from wyoming.handle import Handled, NotHandled
from wyoming.info import Describe, Info

from tests.bots import free_port, puppet_config


@pytest.fixture
def port(start_bot):
    port = free_port()
    start_bot(puppet_config(tables=f'[plugins.home_assistant]\naddress = "127.0.0.1:{port}"'))
    return port


async def ask(port, request):
    async with AsyncTcpClient("127.0.0.1", port) as client:
        await client.write_event(request.event())
        return await client.read_event()


async def say(port, text, conversation="a"):
    context = {"conversation_id": conversation, "device_id": "kitchen"}
    return await ask(port, Transcript(text, context=context, language="en-GB"))


async def test_the_bot_is_described_as_a_handler_of_its_languages(port):
    [program] = Info.from_event(await ask(port, Describe())).handle
    assert program.installed and program.name == "bot"
    assert [(model.installed, model.languages) for model in program.models] == [
        (True, ["ja", "en"])
    ]


async def test_each_conversation_is_a_session_across_connections(port):
    answers = [await say(port, "count", conversation) for conversation in "aaba"]
    assert [Handled.from_event(answer).text for answer in answers] == ["1", "2", "1", "3"]


async def test_what_the_bot_declines_or_refuses_is_not_handled(port):
    for text in ("pass", "x" * 5000, ""):
        answer = await say(port, text)
        assert NotHandled.is_type(answer.type) and NotHandled.from_event(answer).text


@pytest.mark.parametrize(
    "data", [b"POST / HTTP/1.1\r\n", b'{"type":"x","data_length":999999999}\n']
)
async def test_garbage_closes_only_its_own_connection(port, data):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(data)
    assert await reader.read() == b""
    writer.close()
    assert Handled.is_type((await say(port, "hello")).type)
