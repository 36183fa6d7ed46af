"""The clock bot as a SIP phone: UDP, PCMU, and any number of calls at once.

    python sip_bot.py --port 5070 --log truth.jsonl

A call's address holds its tag and options: sip:TAG@127.0.0.1:5070;delay_ms=500;continuous=1
It answers `delay_ms` after the caller's last sound, and sends nothing in silence unless
`continuous` is set. Its log has the lines and times of clock_bot.py's.
"""

import argparse
import asyncio
import itertools
import json
import re
import socket
import struct
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, TextIO

import mu_law
from clock_bot import PHONE_RATE, Options, clip, ms

LOOPBACK = "127.0.0.1"
FRAME = 160
FRAME_S = FRAME / PHONE_RATE
HEADER = struct.Struct("!BBHII")
MARKER = 0x80
SILENCE = b"\xff" * FRAME
# Turns each code into 1 if it is audible, and else into 0.
AUDIBLE = bytes(int(abs(int(level)) >= Options.threshold) for level in mu_law.LEVELS)
REPLY = mu_law.encode(clip("reply", PHONE_RATE, Options.threshold))
COPIED = re.compile(r"^(?:Via|From|To|Call-ID|CSeq):.*\n", re.MULTILINE)


def find(pattern: str, message: str, default: str = "") -> str:
    found = re.search(pattern, message)
    return found[1] if found else default


class Call:
    """One call's audio."""

    def __init__(self, invite: str, number: int, log: TextIO) -> None:
        self.facts = {"call": number, "tag": find(r"sip:([^@]*)@", invite)}
        self.log_file = log
        self.delay_s = int(find(r";delay_ms=(\d+)", invite, "800")) / 1000
        self.is_continuous = ";continuous=1" in invite
        self.socket = socket.socket(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self.socket.bind((LOOPBACK, 0))
        self.socket.connect((LOOPBACK, int(find(r"m=audio (\d+)", invite))))
        self.loop = asyncio.get_running_loop()
        self.loop.add_reader(self.socket, self.hear)
        self.began, self.frames, self.packets = monotonic(), 0, 0
        self.speech_end: float | None = None
        self.unsent = b""
        self.timer = self.loop.call_at(self.began, self.tick)

    def log(self, event: str, **facts: Any) -> None:
        print(json.dumps({"event": event, **self.facts, **facts}), file=self.log_file, flush=True)

    def hear(self) -> None:
        with suppress(OSError):
            packet, arrived = self.socket.recv(2048), monotonic()
            last = packet[HEADER.size :].translate(AUDIBLE).rfind(1)
            if packet[1] & ~MARKER == 0 and last >= 0:
                self.speech_end = arrived + (last + 1) / PHONE_RATE

    def tick(self) -> None:
        if self.speech_end and not self.unsent and monotonic() >= self.speech_end + self.delay_s:
            self.unsent, end, self.speech_end = REPLY, self.speech_end, None
            sent = self.send(marker=0 if self.is_continuous else MARKER)
            self.log("turn", input="audio", gap_live_mic_ms=ms(sent - end + FRAME_S))
        elif self.unsent or self.is_continuous:
            self.send(marker=0)
        self.frames += 1
        self.timer = self.loop.call_at(self.began + self.frames * FRAME_S, self.tick)

    def send(self, marker: int) -> float:
        """Sends the next frame, and returns when it left."""
        frame, self.unsent = (self.unsent[:FRAME] + SILENCE)[:FRAME], self.unsent[FRAME:]
        self.packets += 1
        header = HEADER.pack(0x80, marker, self.packets % 2**16, self.frames * FRAME, 1)
        sent = monotonic()
        with suppress(OSError):
            self.socket.send(header + frame)
        return sent

    def end(self) -> None:
        self.timer.cancel()
        self.loop.remove_reader(self.socket)
        self.socket.close()
        self.log("call")


class Phone:
    """Answers each INVITE at once, and each BYE."""

    def __init__(self, port: int, log: TextIO) -> None:
        self.port, self.log = port, log
        self.calls: dict[str, Call] = {}
        self.numbers = itertools.count()
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind((LOOPBACK, port))

    def read(self) -> None:
        data, caller = self.socket.recvfrom(65536)
        message, body = data.decode(), ""
        name = find(r"Call-ID: *(\S+)", message)
        if message.startswith("INVITE"):
            if name not in self.calls:
                self.calls[name] = Call(message, next(self.numbers), self.log)
            port = self.calls[name].socket.getsockname()[1]
            body = (
                f"v=0\r\no=- 1 1 IN IP4 {LOOPBACK}\r\ns=-\r\nc=IN IP4 {LOOPBACK}\r\nt=0 0\r\n"
                f"m=audio {port} RTP/AVP 0\r\n"
            )
            message = re.sub(r"(\nTo:.*)\r", r"\1;tag=clock\r", message)
        elif not message.startswith("BYE"):
            return
        elif call := self.calls.pop(name, None):
            call.end()
        answer = (
            f"SIP/2.0 200 OK\r\n{''.join(COPIED.findall(message))}"
            f"Contact: <sip:{LOOPBACK}:{self.port}>\r\nContent-Type: application/sdp\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}"
        )
        self.socket.sendto(answer.encode(), caller)


async def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--port", type=int, default=5070)
    parser.add_argument("--log", type=Path, default="/dev/stdout", help="append the truth here")
    args = parser.parse_args()
    phone = Phone(args.port, args.log.open("a", encoding="utf-8"))
    asyncio.get_running_loop().add_reader(phone.socket, phone.read)
    await asyncio.Event().wait()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(main())
