#!/bin/sh
# Starts the bot under test on the port $1. Put your own bot's command in place of the built-in one.
exec "${VOXCHECK_PROGRAM:-voxcheck}" demo-bot --port "${1:-7860}"
