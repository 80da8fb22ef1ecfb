"""python minimal.py tcp://127.0.0.1:5555 "hello" """

import sys

import msgpack
import zmq

socket = zmq.Context().socket(zmq.REQ)
socket.connect(sys.argv[1])
socket.send(msgpack.packb({"type": "utterance", "text": sys.argv[2]}))
answer = msgpack.unpackb(socket.recv())
print(answer["text"] if answer["type"] == "reply" else answer["message"])
