"""The wires that are a WebSocket."""

import asyncio
import json
from abc import abstractmethod
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import mu_law
import proto
from clock_bot import PHONE_RATE, Samples
from line import LOOPBACK, Line, RtviLine, pcm
from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosed


def encoded(data: bytes) -> str:
    return b64encode(data).decode()


class SocketLine(Line):
    socket: ServerConnection

    async def serve(self, port: int) -> None:
        async with serve(self.take_call, LOOPBACK, port, compression=None) as server:
            await server.serve_forever()

    async def take_call(self, socket: ServerConnection) -> None:
        self.socket = socket
        self.opened()
        with suppress(ConnectionClosed):
            async for message in socket:
                self.receive(message)

    def opened(self) -> None:
        return

    @abstractmethod
    def receive(self, message: Any) -> None: ...

    def send(self, message: str | bytes | dict[str, Any]) -> None:
        """Writes at once, so that a logged time is the socket's."""
        broadcast([self.socket], json.dumps(message) if isinstance(message, dict) else message)

    def garble(self) -> None:
        self.send("{")

    async def hang_up(self) -> None:
        await self.socket.close()


class Eval(RtviLine, SocketLine):
    def send_text(self, text: str) -> None:
        self.send(text)

    def receive(self, message: Any) -> None:
        data = self.read(message)["data"]
        if "base64Audio" in data:
            self.on_audio(pcm(b64decode(data["base64Audio"])), data["sampleRate"])

    def play(self, frame: Samples) -> None:
        self.report("eval-bot-audio", audio=encoded(frame.tobytes()), sampleRate=self.rate)


class Protobuf(RtviLine, SocketLine):
    def send_text(self, text: str) -> None:
        self.send(proto.encode({4: {1: text.encode()}}))

    def receive(self, message: Any) -> None:
        [(kind, content)] = proto.decode(message).items()
        fields = proto.decode(content)
        if kind == 2:
            self.on_audio(pcm(fields[3]), fields[4])
        else:
            self.read(fields[1])

    def play(self, frame: Samples) -> None:
        self.send(proto.encode({2: {3: frame.tobytes(), 4: self.rate, 5: 1}}))

    def caller_began(self) -> None:
        self.send(proto.encode({5: {}}))
        super().caller_began()

    def garble(self) -> None:
        self.send(b"\x12\x7f")


class Twilio(SocketLine):
    rate = PHONE_RATE
    stream_key = "streamSid"
    stream = ""

    def decode(self, data: bytes) -> Samples:
        return mu_law.decode(data)

    def encode(self, frame: Samples) -> bytes:
        return mu_law.encode(frame)

    def receive(self, message: Any) -> None:
        event = json.loads(message)
        if event["event"] == "start":
            self.stream = {**event, **event["start"]}[self.stream_key]
            self.on_ready()
        elif event["event"] == "media":
            self.on_audio(self.decode(b64decode(event["media"]["payload"])), self.rate)

    def tell(self, event: str, **more: Any) -> None:
        self.send({"event": event, self.stream_key: self.stream, **more})

    def play(self, frame: Samples) -> None:
        self.tell("media", media={"payload": encoded(self.encode(frame))})

    def caller_began(self) -> None:
        self.tell("clear")


class Telnyx(Twilio):
    stream_key = "stream_id"


class Exotel(Twilio):
    stream_key = "stream_sid"

    def decode(self, data: bytes) -> Samples:
        return pcm(data)

    def encode(self, frame: Samples) -> bytes:
        return frame.tobytes()


class Plivo(Twilio):
    stream_key = "streamId"

    def play(self, frame: Samples) -> None:
        kind = {"contentType": "audio/x-mulaw", "sampleRate": self.rate}
        self.tell("playAudio", media={**kind, "payload": encoded(self.encode(frame))})

    def caller_began(self) -> None:
        self.tell("clearAudio")


class Vonage(SocketLine):
    rate = 16000

    def receive(self, message: Any) -> None:
        if isinstance(message, bytes):
            self.on_audio(pcm(message), self.rate)
        elif "websocket:connected" in message:
            self.on_ready()

    def play(self, frame: Samples) -> None:
        self.send(frame.tobytes())

    def caller_began(self) -> None:
        self.send({"action": "clear"})


class Realtime(SocketLine):
    """It sends a reply whole, and leaves the playing and the stopping to its client."""

    replies = 0

    def opened(self) -> None:
        self.tell("session.created")

    def tell(self, kind: str, **more: Any) -> None:
        self.send({"type": kind, **more})

    def receive(self, message: Any) -> None:
        event = json.loads(message)
        match event["type"]:
            case "session.update":
                self.tell("session.updated")
            case "response.create":
                self.on_ready()
            case "input_audio_buffer.append":
                self.on_audio(pcm(b64decode(event["audio"])), self.rate)

    def play(self, frame: Samples) -> None:
        delta = encoded(frame.tobytes())
        self.tell("response.output_audio.delta", item_id=f"item{self.replies}", delta=delta)

    def caller_began(self) -> None:
        self.tell("input_audio_buffer.speech_started")

    def caller_finished(self) -> None:
        self.tell("input_audio_buffer.speech_stopped")

    async def speak(self, samples: Samples, text: str, on_sound: Callable[[], None]) -> None:
        self.replies += 1
        self.tell("response.created")
        for number, frame in enumerate(self.frames(samples)):
            self.play(frame)
            if number == 0:
                on_sound()
        self.tell("response.output_audio_transcript.done", transcript=text)
        self.tell("response.done", response={"status": "completed"})
        await asyncio.sleep(len(samples) / self.rate)


SOCKET_LINES: dict[str, Callable[[], Line]] = {
    "eval": Eval,
    "protobuf": Protobuf,
    "twilio": Twilio,
    "telnyx": Telnyx,
    "exotel": Exotel,
    "plivo": Plivo,
    "vonage": Vonage,
    "realtime": Realtime,
}
