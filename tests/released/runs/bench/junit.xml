<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="voxcheck" tests="5" skipped="0" failures="0" errors="0" time="2.992">
    <testsuite name="ws://127.0.0.1:18761/spoken" tests="5" skipped="0" errors="0" failures="0" time="11.160">
        <testcase name="spoken #1" classname="ws://127.0.0.1:18761/spoken" time="2.382">
            <system-out>turn 0  voice_to_voice_ms 419  &quot;Hello.&quot;</system-out>
        </testcase>
        <testcase name="spoken #2" classname="ws://127.0.0.1:18761/spoken" time="2.201">
            <system-out>turn 0  voice_to_voice_ms 406  &quot;Hello.&quot;
untrusted clock: voxcheck ran 9.7 ms late while it was timing turn 0</system-out>
        </testcase>
        <testcase name="spoken #3" classname="ws://127.0.0.1:18761/spoken" time="2.187">
            <system-out>turn 0  voice_to_voice_ms 403  &quot;Hello.&quot;
untrusted clock: voxcheck ran 14.6 ms late while it was timing turn 0</system-out>
        </testcase>
        <testcase name="spoken #4" classname="ws://127.0.0.1:18761/spoken" time="2.201">
            <system-out>turn 0  voice_to_voice_ms 404  &quot;Hello.&quot;</system-out>
        </testcase>
        <testcase name="spoken #5" classname="ws://127.0.0.1:18761/spoken" time="2.189">
            <system-out>turn 0  voice_to_voice_ms 405  &quot;Hello.&quot;</system-out>
        </testcase>
    </testsuite>
</testsuites>
