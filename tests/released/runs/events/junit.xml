<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="voxcheck" tests="2" skipped="0" failures="0" errors="0" time="2.467">
    <testsuite name="ws://127.0.0.1:18761/events" tests="2" skipped="0" errors="0" failures="0" time="2.465">
        <testcase name="events/cancelled" classname="ws://127.0.0.1:18761/events" time="1.224"/>
        <testcase name="events/reported" classname="ws://127.0.0.1:18761/events" time="1.241"/>
    </testsuite>
</testsuites>
