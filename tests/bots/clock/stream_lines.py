"""The wires on bare TCP and UDP."""

import asyncio
import re
import socket
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any

import mu_law
import proto
from clock_bot import PHONE_RATE, Samples
from line import LOOPBACK, Line, pcm
from sip_bot import COPIED, HEADER, MARKER, find


class AudioSocket(Line):
    rate = PHONE_RATE
    writer: asyncio.StreamWriter

    async def serve(self, port: int) -> None:
        await (await asyncio.start_server(self.take_call, LOOPBACK, port)).serve_forever()

    async def take_call(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.writer = writer
        self.on_ready()
        with suppress(asyncio.IncompleteReadError, OSError):
            while head := await reader.readexactly(3):
                payload = await reader.readexactly(int.from_bytes(head[1:]))
                if head[0] == 0x10:
                    self.on_audio(pcm(payload), self.rate)

    def play(self, frame: Samples) -> None:
        self.writer.write(b"\x10" + frame.nbytes.to_bytes(2) + frame.tobytes())

    def garble(self) -> None:
        self.writer.write(b"\x77\0\0")

    async def hang_up(self) -> None:
        self.writer.write(bytes(3))


class LiveKit(Line):
    """It sends a reply whole, and speaks until the console says that it has played."""

    rate = 48000
    LISTENING, THINKING, SPEAKING = 2, 3, 4
    writer: asyncio.StreamWriter

    def __init__(self) -> None:
        self.played = asyncio.Event()

    async def serve(self, port: int) -> None:
        while not hasattr(self, "writer"):
            with suppress(ConnectionRefusedError):
                await asyncio.sleep(0.05)
                reader, self.writer = await asyncio.open_connection(LOOPBACK, port)
        self.enter(self.LISTENING)
        self.on_ready()
        with suppress(asyncio.IncompleteReadError, OSError):
            while length := int.from_bytes(await reader.readexactly(4)):
                message = proto.decode(await reader.readexactly(length))
                if 1 in message:
                    self.on_audio(pcm(proto.decode(message[1])[1]), self.rate)
                elif 8 in message:
                    self.played.set()

    def send(self, fields: dict[int, Any]) -> None:
        data = proto.encode(fields)
        self.writer.write(len(data).to_bytes(4) + data)

    def enter(self, state: int) -> None:
        self.send({3: {10: {2: state}}})

    def play(self, frame: Samples) -> None:
        self.send({2: {1: frame.tobytes(), 2: self.rate, 3: 1}})

    def caller_began(self) -> None:
        self.enter(self.LISTENING)
        self.send({7: {}})

    def caller_finished(self) -> None:
        self.enter(self.THINKING)

    def garble(self) -> None:
        self.writer.write(b"\0\0\0\x02\x12\x7f")

    async def hang_up(self) -> None:
        self.enter(self.LISTENING)
        self.writer.close()

    async def speak(self, samples: Samples, text: str, on_sound: Callable[[], None]) -> None:
        self.played.clear()
        self.enter(self.THINKING)
        self.enter(self.SPEAKING)
        for number, frame in enumerate(self.frames(samples)):
            self.play(frame)
            if number == 0:
                on_sound()
        self.send({6: {}})
        await self.played.wait()
        self.send({3: {12: {1: {1: {2: 3, 3: {1: text.encode()}}}}}})
        self.enter(self.LISTENING)


class Sip(Line):
    rate = PHONE_RATE

    def __init__(self) -> None:
        self.signalling = socket.socket(type=socket.SOCK_DGRAM)
        self.media = socket.socket(type=socket.SOCK_DGRAM)
        self.invite, self.caller = "", (LOOPBACK, 0)
        self.packets, self.timestamp, self.began = 0, 0, monotonic()

    async def serve(self, port: int) -> None:
        self.signalling.bind((LOOPBACK, port))
        self.media.bind((LOOPBACK, 0))
        asyncio.get_running_loop().add_reader(self.signalling, self.read)
        asyncio.get_running_loop().add_reader(self.media, self.hear)
        await asyncio.Event().wait()

    def read(self) -> None:
        data, self.caller = self.signalling.recvfrom(65536)
        message, body = data.decode(), ""
        if message.startswith("INVITE"):
            message = self.invite = re.sub(r"(\nTo:.*)\r", r"\1;tag=bot\r", message)
            self.media.connect((LOOPBACK, int(find(r"m=audio (\d+)", message))))
            body = (
                f"v=0\r\no=- 1 1 IN IP4 {LOOPBACK}\r\ns=-\r\nc=IN IP4 {LOOPBACK}\r\nt=0 0\r\n"
                f"m=audio {self.media.getsockname()[1]} RTP/AVP 0\r\n"
            )
        elif message.startswith("ACK"):
            self.on_ready()
        if message.startswith(("INVITE", "BYE")):
            self.send(f"SIP/2.0 200 OK\r\n{''.join(COPIED.findall(message))}", body)

    def send(self, head: str, body: str = "") -> None:
        contact = f"Contact: <sip:{LOOPBACK}:{self.signalling.getsockname()[1]}>"
        rest = f"{contact}\r\nContent-Type: application/sdp\r\nContent-Length: {len(body)}"
        self.signalling.sendto(f"{head}{rest}\r\n\r\n{body}".encode(), self.caller)

    def hear(self) -> None:
        with suppress(OSError):
            self.on_audio(mu_law.decode(self.media.recv(2048)[HEADER.size :]), self.rate)

    def play(self, frame: Samples) -> None:
        now = round((monotonic() - self.began) * self.rate)
        follows_silence = now > self.timestamp + self.rate // 5
        start = now if follows_silence else self.timestamp
        self.packets, self.timestamp = self.packets + 1, start + len(frame)
        header = HEADER.pack(0x80, MARKER * follows_silence, self.packets, start, 1)
        with suppress(OSError):
            self.media.send(header + mu_law.encode(frame))

    def garble(self) -> None:
        self.media.send(b"no packet of audio")

    async def hang_up(self) -> None:
        own, callers, name = (
            find(rf"\n{key}:(.*)\r", self.invite) for key in ("To", "From", "Call-ID")
        )
        self.send(
            f"BYE sip:{LOOPBACK} SIP/2.0\r\nVia: SIP/2.0/UDP {LOOPBACK};branch=z9hG4bKbye\r\n"
            f"From:{own}\r\nTo:{callers}\r\nCall-ID:{name}\r\nCSeq: 1 BYE\r\n"
        )


STREAM_LINES: dict[str, Callable[[], Line]] = {
    "audiosocket": AudioSocket,
    "livekit": LiveKit,
    "sip": Sip,
}
