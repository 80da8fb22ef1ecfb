"""PocketSphinx's partials and n-best lists, with the bot's help in telling when a turn is over.

pip install pocketsphinx
arecord -q -t raw -f S16_LE -r 16000 | python sphinx.py tcp://127.0.0.1:5555
"""

import math
import sys
from itertools import islice

from pocketsphinx import Decoder, Endpointer

from dialogue import printable
from dialogue.client import Client, new_id
from dialogue.messages import Alternative


def words():
    return decoder.hyp().hypstr if decoder.hyp() else ""


def alternatives():
    scores = {}
    for hypothesis in islice(decoder.nbest() or (), 200):  # Many differ only in their silences.
        if hypothesis and hypothesis.score:
            scores.setdefault(hypothesis.hypstr, math.log(hypothesis.score))
    return [Alternative(text=text, score=score) for text, score in scores.items()][:10]


def further_wait():
    """Seconds to go on listening, once the endpointer has heard its 0.3 s pause."""
    finished = client.parse(words()).understanding.finished if words() else None
    return 0.4 if finished is None else 0 if finished >= 0.75 else 1.7


def answer():
    decoder.end_utt()
    if words():
        reply = client.say(words(), id=id, alternatives=alternatives())
        print(f"> {words()}\n{printable(reply.text)}", flush=True)
    else:
        client.partial("", id=id)


endpointer, decoder, id, wait = Endpointer(), Decoder(loglevel="FATAL"), None, 0
with Client(sys.argv[1]) as client:
    while frame := sys.stdin.buffer.read(endpointer.frame_bytes):
        last = len(frame) < endpointer.frame_bytes
        speech = endpointer.end_stream(frame) if last else endpointer.process(frame)
        if speech:
            if id is None:
                id = new_id()
                decoder.start_utt()
            decoder.process_raw(speech)
            client.partial(words(), id=id)
            wait = math.inf if endpointer.in_speech else further_wait()
        else:
            wait -= endpointer.frame_length
        if id and wait <= 0:
            answer()
            id = None
    if id:
        answer()
