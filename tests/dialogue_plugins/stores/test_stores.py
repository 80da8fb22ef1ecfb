"""What every store must do."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

from dialogue import Event, Timer, UserError
from dialogue.bot import open_store
from dialogue.client import BotError
from dialogue.config import load_config
from dialogue.hosting.loader import local_plugins
from dialogue.store import Session, StoreError, TurnRecord
from dialogue_plugins.stores import reading, sql
from tests.bots import eventually, puppet_config

ODD = "'; DROP TABLE dialogue_turns; -- ? %s 𠮷"


@pytest.fixture
def reopen(store_table, tmp_path):
    (tmp_path / "bot.toml").write_text(f'languages = ["en"]\n{store_table}')
    config = load_config(tmp_path / "bot.toml")
    return lambda: open_store(config, tmp_path, local_plugins(config))


@pytest.fixture
async def store(reopen):
    store = await reopen()
    yield store
    await store.close()


async def save(store, key, session, at, id=None):
    async with store.hold(key) as held:
        await held.commit(session, at, id and TurnRecord(id, at, "hi", {"text": id}))


async def test_what_was_committed_is_there_after_reopening(store, reopen):
    session = Session(lang="ja", state={ODD: ["\x00", 1.5, None, 2**63]})
    turn = TurnRecord(ODD, 1_800_000_000.25, ODD + "\x00", {"text": "\x00"})
    async with store.hold(ODD) as held:
        assert (await held.load(), await held.find(ODD)) == (Session(), None)
        await held.commit(session, turn.at, turn)
    again = await reopen()
    async with again.hold(ODD) as held:
        assert (await held.load(), await held.find(ODD)) == (session, turn)
    assert await again.sessions() == [(ODD, turn.at, 1)]
    await again.close()


async def test_a_begun_turn_is_found_but_not_exported(store):
    async with store.hold("a") as held:
        await held.begin(TurnRecord("1", 0, "hi"))
        assert (await held.find("1")).answer is None
    assert [turn async for turn in store.turns("a")] == []


async def test_a_session_whose_first_turn_never_finished_can_be_deleted(store):
    async with store.hold("a") as held:
        await held.begin(TurnRecord("1", 5, "hi"))
    assert await store.sessions() == [("a", 5, 0)]
    assert await store.delete("a")
    assert await store.sessions() == []


async def test_many_sessions_are_read_in_the_order_asked_for(store, monkeypatch):
    monkeypatch.setattr(reading, "_SESSIONS_A_QUERY", 2)
    for key, id in "a2", "b3", "a1", "c4":
        await save(store, key, Session(), 0, id)
    for each in store, SimpleNamespace(turns=store.turns):  # A plugin's store has only this.
        found = reading.sessions_with_turns(each, "badc")
        ids = [key + "".join(turn.id for turn in turns) async for key, turns in found]
        assert ids == ["b3", "a21", "d", "c4"]


async def test_a_commit_that_fails_saves_nothing(store):
    async with store.hold("a") as held:
        with pytest.raises(StoreError):
            await held.commit(Session(lang="ja"), 0, TurnRecord(None, 0, "hi", {}))
        assert await held.load() == Session()


async def test_turns_come_back_in_order_with_what_was_delivered(store):
    for id in "cab":
        await save(store, "a", Session(), 0, id)
    async with store.hold("a") as held:
        await held.mark_delivered("a", 0)
    turns = [(turn.id, turn.delivered) async for turn in store.turns("a")]
    assert turns == [("c", None), ("a", 0), ("b", None)]


async def test_due_timers_and_undelivered_answers_are_found(store):
    await save(store, "timed", Session(timers=[Timer(name="t", due=50, event=Event(name="e"))]), 10)
    await save(store, "mailed", Session(outbox=[{"id": "timer:1"}]), 10)
    assert (await store.due(49), await store.due(50)) == ([], ["timed"])
    assert (await store.undelivered(11), await store.undelivered(10)) == ([], ["mailed"])


async def test_expiry_keeps_recent_turns_and_sessions_with_timers(store, monkeypatch):
    monkeypatch.setattr(sql, "_PAGE", 1)
    await save(store, "old", Session(), 1, "1")
    await save(store, "timed", Session(timers=[Timer(name="t", due=999, event=Event(name="e"))]), 2)
    await save(store, "active", Session(), 3, "1")
    await save(store, "active", Session(), 200, "2")
    await store.expire(100)
    assert await store.sessions() == [("active", 200, 1), ("timed", 2, 0)]


async def test_deleting_removes_one_session_and_its_turns(store):
    for key in "ab":
        await save(store, key, Session(), 0, "1")
    assert [await store.delete("a"), await store.delete("a")] == [True, False]
    assert [turn async for turn in store.turns("a")] == []
    assert await store.sessions() == [("b", 0, 1)]


async def test_a_newer_format_is_refused(store, reopen, monkeypatch):
    monkeypatch.setattr(sql, "FORMAT_VERSION", 0)
    with pytest.raises(UserError, match="format version 2, newer"):
        await reopen()


def test_sessions_expire_by_a_setting(start_bot, store_table):
    first = start_bot(puppet_config(tables=store_table))
    first.advance(-3 * 86400)
    first.say("count")
    first.stop()
    second = start_bot(puppet_config(top="expire_after_days = 2", tables=store_table))
    eventually(lambda: second.state() == {})


def test_a_file_that_isnt_a_database_is_refused_and_kept(start_bot, tmp_path):
    with pytest.raises(UserError, match=r"sessions\.db.*not a database"):
        start_bot(puppet_config(), {"sessions.db": "my notes" * 100}, state=tmp_path)
    assert (tmp_path / "sessions.db").read_text() == "my notes" * 100


@pytest.mark.parametrize("dump", ["version-1.sql", "version-1-outbox.sql"])
def test_a_version_1_database_opens_whole(start_bot, store_table, tmp_path, dump):
    script = Path(__file__).with_name(dump).read_text()
    if store_table:
        script = script.replace("number INTEGER", "number BIGSERIAL")
        with psycopg.connect(store_table.split('"')[1], autocommit=True) as database:
            database.execute(script + "SELECT setval('dialogue_turns_number_seq', 100)")
    else:
        with closing(sqlite3.connect(tmp_path / "sessions.db")) as database:
            database.executescript(script)
    bot = start_bot(puppet_config(tables=store_table), state=tmp_path)
    assert [bot.say("count", id=id).text for id in "ab"] == ["1", "2"]
    bot.client.subscribe()
    assert bot.client.next_push(30).text.startswith('event ring {"after": "60"}')


def test_a_damaged_session_is_named_and_can_be_reset(start_bot, tmp_path):
    bot = start_bot(puppet_config(), state=tmp_path)
    bot.say("count")
    with closing(sqlite3.connect(tmp_path / "sessions.db")) as database, database:
        database.execute("UPDATE dialogue_sessions SET data = '{broken'")
    with pytest.raises(BotError, match=r"store_failed.*damaged"):
        bot.say("count")
    bot.client.reset()
    assert bot.say("count").text == "1"


def test_commits_are_flushed_even_while_another_program_reads(start_bot, tmp_path, monkeypatch):
    bot, flushed, fsync = start_bot(puppet_config(), state=tmp_path), [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append(file.name) or fsync(file))
    with closing(sqlite3.connect(tmp_path / "sessions.db")) as reader:
        reader.executescript("BEGIN; SELECT * FROM dialogue_turns;")
        bot.say("count")
        eventually(lambda: f"{tmp_path}/sessions.db-wal" in flushed)
