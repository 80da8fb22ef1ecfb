"""PocketSphinx's partials and n-best lists, through the typed client.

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


def alternatives(decoder):
    scores = {}
    for hypothesis in islice(decoder.nbest() or (), 200):  # Many differ only in their silences.
        if hypothesis and hypothesis.score:
            scores.setdefault(hypothesis.hypstr, math.log(hypothesis.score))
    return [Alternative(text=text, score=score) for text, score in scores.items()][:10]


endpointer, decoder, id = Endpointer(), Decoder(loglevel="FATAL"), None
with Client(sys.argv[1]) as client:
    while frame := sys.stdin.buffer.read(endpointer.frame_bytes):
        last = len(frame) < endpointer.frame_bytes
        speech = endpointer.end_stream(frame) if last else endpointer.process(frame)
        if speech is None:
            continue
        if id is None:
            id = new_id()
            decoder.start_utt()
        decoder.process_raw(speech)
        if not endpointer.in_speech:
            decoder.end_utt()
        text = decoder.hyp().hypstr if decoder.hyp() else ""
        if text and not endpointer.in_speech:
            reply = client.say(text, id=id, alternatives=alternatives(decoder))
            print(f"> {text}\n{printable(reply.text)}", flush=True)
        else:
            client.partial(text, id=id)
        if not endpointer.in_speech:
            id = None
