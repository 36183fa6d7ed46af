<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="voxcheck" tests="3" skipped="0" failures="2" errors="0" time="5.959">
    <testsuite name="ws://127.0.0.1:18761/ws" tests="3" skipped="0" errors="0" failures="2" time="5.957">
        <testcase name="typed/tool" classname="ws://127.0.0.1:18761/ws" time="2.716"/>
        <testcase name="typed/wrong" classname="ws://127.0.0.1:18761/ws" time="2.013">
            <failure message="text_mismatch (turn 1, llm_response): &quot;It is sunny in Paris.&quot; does not contain &quot;snow&quot;" type="text_mismatch">text_mismatch (turn 1, llm_response): &quot;It is sunny in Paris.&quot; does not contain &quot;snow&quot;
  --&gt; typed.yaml:19
   19 |         expect: [{event: response, text_contains: snow, within_ms: 2000}]
  expected: snow
  heard:    It is sunny in Paris.
  the bot&apos;s last events:
    0.007 s  llm_response Hello, how can I help?
    0.008 s  bot_interrupted
    0.112 s  function_call get_weather({&quot;city&quot;:&quot;Paris&quot;})
    0.215 s  function_call_stopped get_weather({&quot;tool_call_id&quot;:&quot;get_weather[]&quot;,&quot;cancelled&quot;:false})
    0.215 s  llm_started
    0.216 s  llm_response It is sunny in Paris.</failure>
        </testcase>
        <testcase name="typed/forbidden" classname="ws://127.0.0.1:18761/ws" time="1.228">
            <failure message="text_present (turn 1, llm_response): &quot;It is sunny in Paris.&quot; contains &quot;sunny&quot;" type="text_present">text_present (turn 1, llm_response): &quot;It is sunny in Paris.&quot; contains &quot;sunny&quot;
  --&gt; typed.yaml:26
   26 |         expect: [{event: response, text_excludes: sunny}]
  expected: no &quot;sunny&quot;
  heard:    It is sunny in Paris.
  the bot&apos;s last events:
    0.006 s  llm_response Hello, how can I help?
    0.007 s  bot_interrupted
    0.112 s  function_call get_weather({&quot;city&quot;:&quot;Paris&quot;})
    0.213 s  function_call_stopped get_weather({&quot;tool_call_id&quot;:&quot;get_weather[]&quot;,&quot;cancelled&quot;:false})
    0.213 s  llm_started
    0.213 s  llm_response It is sunny in Paris.</failure>
        </testcase>
    </testsuite>
</testsuites>
