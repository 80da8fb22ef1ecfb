import pytest

ECHO = """
from dialogue import hook

@hook
def respond(turn):
    yield from turn.text  # A character at a time, as a language model might.
"""


@pytest.fixture
def bot(start_bot):
    config = 'languages = ["en", "ja"]\nplugins.echo.file = "echo.py"\n[plugins.redact]'
    return start_bot(config, {"echo.py": ECHO})


def test_a_card_number_is_masked_before_any_of_it_is_streamed(bot):
    *deltas, reply = bot.client.stream("Thanks. It is 4111 1111 1111 1111. Bye")
    assert [delta.text for delta in deltas] == ["Thanks. ", "It is •••• •••• •••• 1111. ", "Bye"]
    assert reply.text == "Thanks. It is •••• •••• •••• 1111. Bye"


def test_full_width_digits_are_masked(bot):
    assert (
        bot.say("番号は４２４２４２４２４２４２４２４２です").text
        == "番号は••••••••••••４２４２です"
    )


def test_other_long_numbers_stay(bot):
    assert bot.say("Order 4111 1111 1111 1112").text == "Order 4111 1111 1111 1112"
