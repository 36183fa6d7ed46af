<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="voxcheck" tests="1" skipped="0" failures="0" errors="0" time="9.136">
    <testsuite name="ws://127.0.0.1:18761/spoken" tests="1" skipped="0" errors="0" failures="0" time="9.135">
        <testcase name="spoken" classname="ws://127.0.0.1:18761/spoken" time="9.135">
            <system-out>turn 0  voice_to_voice_ms 408  &quot;Hello.&quot;
untrusted clock: voxcheck ran 15.3 ms late while it was timing turn 0</system-out>
        </testcase>
    </testsuite>
</testsuites>
