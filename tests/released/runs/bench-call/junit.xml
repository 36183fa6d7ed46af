<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="voxcheck" tests="1" skipped="0" failures="0" errors="0" time="2.363">
    <testsuite name="ws://127.0.0.1:18761/spoken" tests="1" skipped="0" errors="0" failures="0" time="2.362">
        <testcase name="spoken" classname="ws://127.0.0.1:18761/spoken" time="2.362">
            <system-out>turn 0  voice_to_voice_ms 405  &quot;Hello.&quot;</system-out>
        </testcase>
    </testsuite>
</testsuites>
