"""An offline Pipecat voice bot: Silero VAD, Whisper, a rule-based LLM and Piper.

    python bot.py -t eval --port 7860 [--fault NAME]... [--turn timeout|smart]

It listens on ws://127.0.0.1:PORT/ws. Faults can also be given in BOT_FAULTS
(comma-separated) or, from Pipecat 1.13 on, per call: /ws?fault=slow&fault=mute.
On 1.19 it also takes the carriers' calls there; Twilio's may name faults in the parameter `fault`.
Without `-t eval`, it serves Pipecat's own transports too, at /ws-client and /api/offer.
"""

import argparse
import asyncio
import os
import re
import sys
import uuid
from dataclasses import fields
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import rules
import speech
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.evals.transport import EvalTransportParams
from pipecat.frames.frames import (
    EndWorkerFrame,
    Frame,
    FunctionCallFromLLM,
    LLMContextFrame,
    LLMFullResponseEndFrame,
    LLMFullResponseStartFrame,
    LLMRunFrame,
    LLMTextFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.dtmf_aggregator import DTMFAggregator
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameDirection
from pipecat.processors.frameworks.rtvi import RTVIFunctionCallReportLevel, RTVIObserverParams
from pipecat.runner.types import (
    RunnerArguments,
    SmallWebRTCRunnerArguments,
    WebSocketRunnerArguments,
)
from pipecat.runner.utils import create_transport
from pipecat.services.llm_service import FunctionCallParams, LLMService
from pipecat.services.settings import LLMSettings
from pipecat.transports.base_transport import BaseTransport
from pipecat.turns.user_start import TranscriptionUserTurnStartStrategy, VADUserTurnStartStrategy
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

VOICE = "en_US-john-medium"
FAULTS = {
    "wrong-answer": "gives the wrong capital, weather and party size",
    "slow": "waits BOT_SLOW_MS (3000) before each reply but the greeting",
    "no-tool": "states a tool's result without calling it",
    "no-interrupt": "keeps talking when the user speaks (typed text still interrupts)",
    "mute": "reports speaking as usual, but the audio is silence",
    "hidden-tools": "keeps Pipecat's default, and names no tool unless the eval wire asks",
}
FIRST_TOKEN_S = 0.05
NEXT_TOKEN_S = 0.015
TOOL_S = int(os.environ.get("BOT_TOOL_MS", "300")) / 1000
SLOW_S = int(os.environ.get("BOT_SLOW_MS", "3000")) / 1000


class RuleLLM(LLMService):
    """Streams the replies of rules.py word by word and makes their function calls."""

    def __init__(self, faults: frozenset[str]) -> None:
        # The set of settings differs between versions; leave them all empty.
        names = {f.name for f in fields(LLMSettings)} - {"extra", "extensions", "model"}
        empty: dict[str, Any] = dict.fromkeys(names)
        super().__init__(settings=LLMSettings(model="rules", **empty))
        self._faults = faults

    def can_generate_metrics(self) -> bool:
        return True

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, LLMContextFrame):
            await self._answer(frame.context)
        else:
            await self.push_frame(frame, direction)

    async def _answer(self, context: LLMContext) -> None:
        messages = [dict(m) for m in context.get_messages() if isinstance(m, dict)]
        reply = rules.respond(messages, self._faults)
        slow = "slow" in self._faults and reply.text != rules.GREETING
        await self.push_frame(LLMFullResponseStartFrame())
        try:
            await self.start_ttfb_metrics()
            await asyncio.sleep(SLOW_S if slow else FIRST_TOKEN_S)
            await self.stop_ttfb_metrics()
            for token in re.findall(r"\s*\S+", reply.text):
                await self.push_frame(LLMTextFrame(token))
                await asyncio.sleep(NEXT_TOKEN_S)
            if reply.tool:
                call = FunctionCallFromLLM(
                    function_name=reply.tool,
                    tool_call_id=f"call_{uuid.uuid4().hex[:8]}",
                    arguments=reply.arguments,
                    context=context,
                )
                await self.run_function_calls([call])
        finally:
            await self.push_frame(LLMFullResponseEndFrame())
        if reply.hang_up:
            await self.push_frame(EndWorkerFrame())


async def call_tool(params: FunctionCallParams) -> None:
    await asyncio.sleep(TOOL_S)
    await params.result_callback(rules.run_tool(params.function_name, dict(params.arguments)))


async def connect(runner_args: RunnerArguments) -> tuple[BaseTransport, dict[str, str] | None]:
    """This call's transport, and its custom parameters if it is a phone call."""
    if isinstance(runner_args, SmallWebRTCRunnerArguments) or (
        getattr(runner_args, "transport_type", None) == "websocket"
    ):
        import web

        return await web.connect(runner_args), None
    if isinstance(runner_args, WebSocketRunnerArguments):
        import phone  # Pipecat 1.7 lacks what it needs

        if call := await phone.connect(runner_args):
            return call
    wires = {"eval": lambda: EvalTransportParams(audio_in_enabled=True, audio_out_enabled=True)}
    return await create_transport(runner_args, wires), None


def faults_for(runner_args: RunnerArguments, parameters: dict[str, str]) -> frozenset[str]:
    """This call's faults: those of the environment, the command line, the URL and `parameters`."""
    assert runner_args.cli_args is not None
    names = [*os.environ.get("BOT_FAULTS", "").split(","), *runner_args.cli_args.fault]
    names += parameters.get("fault", "").split(",")
    if websocket := getattr(runner_args, "websocket", None):
        names += websocket.query_params.getlist("fault")
    if isinstance(runner_args.body, dict):
        names += runner_args.body.get("fault", "").split(",")
    faults = frozenset(filter(None, names))
    if unknown := faults - FAULTS.keys():
        raise ValueError(f"unknown faults: {sorted(unknown)}")
    return faults


async def bot(runner_args: RunnerArguments) -> None:
    """Serve one call. Pipecat's runner finds this function by its name."""
    assert runner_args.cli_args is not None
    transport, parameters = await connect(runner_args)
    faults = faults_for(runner_args, parameters or {})
    llm = RuleLLM(faults)
    for tool in ("get_weather", "book_table"):
        llm.register_function(tool, call_tool)

    interrupt = "no-interrupt" not in faults
    smart = runner_args.cli_args.turn == "smart"
    strategies = UserTurnStrategies(
        start=[
            VADUserTurnStartStrategy(enable_interruptions=interrupt),
            TranscriptionUserTurnStartStrategy(enable_interruptions=interrupt),
        ],
        stop=None if smart else [SpeechTimeoutUserTurnStopStrategy()],
    )
    context = LLMContext()
    aggregators = LLMContextAggregatorPair(
        context,
        user_params=LLMUserAggregatorParams(
            vad_analyzer=SileroVADAnalyzer(), user_turn_strategies=strategies
        ),
    )
    pipeline = Pipeline(
        [
            transport.input(),
            DTMFAggregator(),
            speech.WhisperSTT(),
            aggregators.user(),
            llm,
            speech.PiperTTS(VOICE, mute="mute" in faults),
            transport.output(),
            aggregators.assistant(),
        ]
    )
    # The worker adds the RTVI processor and its observer itself.
    reports = RTVIObserverParams()
    if "hidden-tools" not in faults:
        reports.function_call_report_level = {"*": RTVIFunctionCallReportLevel.FULL}
    worker = PipelineWorker(
        pipeline, params=PipelineParams(enable_metrics=True), rtvi_observer_params=reports
    )

    @transport.event_handler("on_client_connected")
    async def begin_call(_transport: object, _client: object) -> None:
        context.set_messages([])  # before 1.13, one pipeline serves call after call
        if parameters is not None:  # a carrier never says that it is ready
            await worker.queue_frame(LLMRunFrame())

    @worker.rtvi.event_handler("on_client_ready")
    async def greet(_rtvi: object) -> None:
        await worker.queue_frame(LLMRunFrame())

    @transport.event_handler("on_client_disconnected")
    async def end_call(_transport: object, _client: object) -> None:
        await worker.cancel()

    runner = WorkerRunner(handle_sigint=runner_args.handle_sigint)
    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    from pipecat.runner.run import app, main

    parser = argparse.ArgumentParser(
        description="An offline Pipecat voice bot.", allow_abbrev=False
    )
    parser.add_argument(
        "--fault",
        action="append",
        default=[],
        choices=FAULTS,
        help="; ".join(f"{name}: {effect}" for name, effect in FAULTS.items()),
    )
    parser.add_argument(
        "--turn",
        choices=("timeout", "smart"),
        default="timeout",
        help="end the user's turn after a fixed silence, or by Pipecat's smart turn model",
    )
    parser.add_argument(
        "--phone", action="store_true", help="also serve /voice, /vonage and /asterisk"
    )
    own_args = parser.parse_known_args([word for word in sys.argv[1:] if word != "--help"])[0]
    if own_args.phone:
        import phone

        async def serve(runner_args: WebSocketRunnerArguments) -> None:
            runner_args.cli_args = own_args
            await bot(runner_args)

        phone.add_routes(app, serve)
    sys.argv[1:1] = ["--host", "127.0.0.1"]
    # Warm the models before listening, so the first call is as quick as the rest.
    speech.transcribe(bytes(16000))
    speech.synthesize(VOICE, rules.FILLER)
    main(parser)
