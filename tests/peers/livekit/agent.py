"""A LiveKit agent with one tool, whose speech and answers come from the bot's services.py."""

import json

from livekit.agents import Agent, AgentServer, AgentSession, JobContext, function_tool
from livekit.plugins import openai

SERVICES = "http://127.0.0.1:22110/v1"


class Receptionist(Agent):
    def __init__(self) -> None:
        super().__init__(instructions="You answer the phone at the Blue Garden.")

    async def on_enter(self) -> None:
        self.session.generate_reply()

    @function_tool
    async def get_weather(self, location: str) -> str:
        """Looks up today's weather at a location."""
        return json.dumps({"location": location, "conditions": "sunny", "degrees": 72})


server = AgentServer(host="127.0.0.1", port=0)


@server.rtc_session()
async def take_call(context: JobContext) -> None:
    session = AgentSession(
        stt=openai.STT(model="whisper-1", use_realtime=False, base_url=SERVICES, api_key="-"),
        llm=openai.LLM(model="rules", base_url=SERVICES, api_key="-"),
        tts=openai.TTS(model="tts-1", response_format="pcm", base_url=SERVICES, api_key="-"),
        # Any other way to take turns would ask LiveKit's cloud.
        turn_handling={"turn_detection": "vad", "interruption": {"mode": "vad"}},
        aec_warmup_duration=None,
    )
    await session.start(Receptionist(), room=context.room)
