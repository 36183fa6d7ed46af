"""SmallWebRTC, on aiortc as Pipecat's is."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from time import monotonic
from typing import Any

import numpy as np
from aiohttp import web
from aiortc import MediaStreamTrack, RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError
from av import AudioFrame
from clock_bot import Samples, sleep_until
from line import FRAME_S, LOOPBACK, RtviLine


class Speaker(MediaStreamTrack):
    """Gives a frame every 20 ms, of speech or of silence."""

    kind = "audio"

    def __init__(self, rate: int) -> None:
        super().__init__()
        self.rate, self.samples, self.is_paced = rate, 0, True
        self.began: float | None = None
        self.unsent: deque[Samples] = deque()
        self.on_sound: Callable[[], None] | None = None

    async def recv(self) -> AudioFrame:
        self.began = self.began or monotonic()
        await sleep_until(self.began + self.is_paced * self.samples / self.rate)
        if self.unsent and self.on_sound:
            self.on_sound()
            self.on_sound = None
        silence = np.zeros(round(self.rate * FRAME_S), np.int16)
        samples = self.unsent.popleft() if self.unsent else silence
        frame = AudioFrame.from_ndarray(samples[None], layout="mono")
        frame.sample_rate, frame.time_base = self.rate, Fraction(1, self.rate)
        frame.pts, self.samples = self.samples, self.samples + len(samples)
        return frame


class WebRtc(RtviLine):
    rate = 48000

    def __init__(self) -> None:
        self.connection = RTCPeerConnection(RTCConfiguration(iceServers=[]))
        self.speaker = Speaker(self.rate)
        self.channel: Any = None
        self.connection.on("track", self.listen)
        self.connection.on("datachannel", self.take_channel)

    async def serve(self, port: int) -> None:
        app = web.Application()
        app.router.add_post("/api/offer", self.answer)
        runner = web.AppRunner(app)
        await runner.setup()
        await web.TCPSite(runner, LOOPBACK, port).start()
        await asyncio.Event().wait()

    async def answer(self, request: web.Request) -> web.Response:
        offer = RTCSessionDescription((await request.json())["sdp"], "offer")
        await self.connection.setRemoteDescription(offer)
        self.connection.addTrack(self.speaker)
        await self.connection.setLocalDescription(await self.connection.createAnswer())
        return web.json_response({"sdp": self.connection.localDescription.sdp, "type": "answer"})

    def take_channel(self, channel: Any) -> None:
        self.channel = channel
        channel.on("message", self.read)

    async def listen(self, track: Any) -> None:
        with suppress(MediaStreamError):
            while frame := await track.recv():
                self.on_audio(frame.to_ndarray()[0, ::2], frame.sample_rate)

    def send_text(self, text: str) -> None:
        if self.channel.readyState == "open":
            self.channel.send(text)

    def play(self, frame: Samples) -> None:
        self.speaker.unsent.append(frame)

    async def sound(self, samples: Samples, on_sound: Callable[[], None]) -> None:
        self.speaker.on_sound = on_sound
        self.speaker.unsent.extend(self.frames(samples))
        try:
            while self.speaker.unsent:
                await asyncio.sleep(FRAME_S)
        finally:
            self.speaker.unsent.clear()

    async def flood(self) -> None:
        self.speaker.is_paced = False

    async def hang_up(self) -> None:
        self.send_text(json.dumps({"type": "signalling", "message": {"type": "peerLeft"}}))
        await self.connection.close()
