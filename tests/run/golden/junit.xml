<?xml version="N" encoding="UTF-8"?>
<testsuites name="voxcheck" tests="2" skipped="0" failures="1" errors="0" time="N">
    <testsuite name="ws://127.0.0.1:N/ws" tests="2" skipped="0" errors="0" failures="1" time="N">
        <testcase name="echo/right" classname="echo" time="N"/>
        <testcase name="echo/wrong" classname="echo" time="N">
            <failure message="text_mismatch (turn 0, llm_response): &quot;You said: Sydney&quot; does not contain &quot;Berlin&quot;" type="text_mismatch">text_mismatch (turn 0, llm_response): &quot;You said: Sydney&quot; does not contain &quot;Berlin&quot;
  --&gt; fail.yaml:7
    7 |           - event: response
    8 |             text_contains: Berlin
    9 |             within_ms: 1000
  expected: Berlin
  heard:    You said: Sydney
  the bot&apos;s last events:
    N s  llm_started
    N s  llm_response You said: Sydney</failure>
        </testcase>
    </testsuite>
</testsuites>
