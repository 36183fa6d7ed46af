"""The bot's phone wires, on Pipecat 1.19. Every serializer is Pipecat's own, but for Asterisk's."""

import json
import os
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response, WebSocket
from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames.frames import (
    Frame,
    InputAudioRawFrame,
    InputDTMFFrame,
    InterruptionFrame,
    OutputAudioRawFrame,
)
from pipecat.runner.types import WebSocketRunnerArguments
from pipecat.runner.utils import parse_telephony_websocket
from pipecat.serializers.base_serializer import FrameSerializer
from pipecat.serializers.exotel import ExotelFrameSerializer
from pipecat.serializers.plivo import PlivoFrameSerializer
from pipecat.serializers.telnyx import TelnyxFrameSerializer
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.serializers.vonage import VonageFrameSerializer
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from twilio.request_validator import RequestValidator
from twilio.twiml.voice_response import VoiceResponse

WIDEBAND_FRAME_BYTES = 640


class AsteriskSerializer(FrameSerializer):
    """chan_websocket, dialled with c(slin16)f(json)."""

    def __init__(self) -> None:
        super().__init__(self.InputParams(audio_in_sample_rate=16000, audio_out_sample_rate=16000))

    async def serialize(self, frame: Frame) -> list[str | bytes]:
        if isinstance(frame, InterruptionFrame):
            await self._reset_audio_out()
            return [json.dumps({"command": "FLUSH_MEDIA"})]
        if isinstance(frame, OutputAudioRawFrame):
            audio = await self._resample_audio_out(frame)
            return [audio] if audio else []
        return []

    async def deserialize(self, data: str | bytes) -> list[Frame]:
        if isinstance(data, bytes):
            audio = await self._resample_audio_in(data)
            return [InputAudioRawFrame(audio, self._sample_rate, 1)] if audio else []
        event = json.loads(data)
        return [InputDTMFFrame(KeypadEntry(event["digit"]))] if event["event"] == "DTMF_END" else []


# Pipecat's runner cannot tell these from their first messages, so each has a path of its own.
BY_PATH: dict[str, Callable[[], FrameSerializer]] = {
    "vonage": VonageFrameSerializer,
    "asterisk": AsteriskSerializer,
}


def carrier_serializer(carrier: str, call: Any) -> FrameSerializer:
    """The runner's own would hang up through the carrier's REST API."""
    stream = call["stream_id"]
    if carrier == "exotel":
        return ExotelFrameSerializer(stream)
    choices: dict[str, list[Any]] = {
        "twilio": [TwilioFrameSerializer],
        "plivo": [PlivoFrameSerializer],
        "telnyx": [TelnyxFrameSerializer, call.get("outbound_encoding"), "PCMU"],
    }
    kind, *encodings = choices[carrier]
    return kind(stream, *encodings, params=kind.InputParams(auto_hang_up=False))


async def connect(
    arguments: WebSocketRunnerArguments,
) -> tuple[FastAPIWebsocketTransport, dict[str, str]] | None:
    """A phone call's transport and custom parameters; nothing for a call on the eval wire."""
    params = FastAPIWebsocketParams(audio_in_enabled=True, audio_out_enabled=True)
    parameters: dict[str, str] = {}
    if make := BY_PATH.get(arguments.transport_type or ""):
        params.serializer, params.fixed_audio_packet_size = make(), WIDEBAND_FRAME_BYTES
    else:
        carrier, call = await parse_telephony_websocket(arguments.websocket)
        if carrier == "eval":
            return None
        params.serializer, parameters = carrier_serializer(carrier, call), call.get("body") or {}
    return FastAPIWebsocketTransport(arguments.websocket, params), parameters


def add_routes(app: FastAPI, serve: Callable[[WebSocketRunnerArguments], Awaitable[None]]) -> None:
    """Adds the paths above, and a Twilio webhook that is as strict as one in production."""
    validator = RequestValidator(os.environ.get("BOT_TWILIO_TOKEN", ""))
    tickets: dict[str, str] = {}

    @app.post("/voice")
    async def voice(request: Request) -> Response:
        form, signature = await request.form(), request.headers.get("X-Twilio-Signature", "")
        if not validator.validate(str(request.url), form, signature):
            return Response(status_code=403)
        ticket = tickets[str(form["CallSid"])] = secrets.token_hex()
        twiml = VoiceResponse()
        stream = twiml.connect().stream(url=f"ws://{request.url.netloc}/signed")
        stream.parameter(name="ticket", value=ticket)
        return Response(str(twiml), media_type="application/xml")

    @app.websocket("/signed")
    async def signed(socket: WebSocket) -> None:
        signature = socket.headers.get("X-Twilio-Signature", "")
        if not validator.validate(str(socket.url), {}, signature):
            await socket.close()
            return
        await socket.accept()
        _, call = await parse_telephony_websocket(socket)
        if tickets.pop(call["call_id"]) == call["body"]["ticket"]:
            await serve(WebSocketRunnerArguments(websocket=socket))

    async def by_path(socket: WebSocket) -> None:
        await socket.accept(subprotocol=next(iter(socket.scope["subprotocols"]), None))
        await serve(WebSocketRunnerArguments(websocket=socket, transport_type=socket.url.path[1:]))

    for name in BY_PATH:
        app.add_api_websocket_route(f"/{name}", by_path)
