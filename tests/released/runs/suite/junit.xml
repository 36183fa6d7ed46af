<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="voxcheck" tests="2" skipped="0" failures="2" errors="0" time="5.272">
    <testsuite name="weather" tests="2" skipped="0" errors="0" failures="2" time="5.221">
        <testcase name="typed/wrong #1" classname="weather" time="2.614">
            <failure message="text_mismatch (turn 1, llm_response): &quot;It is sunny in Paris.&quot; does not contain &quot;snow&quot;" type="text_mismatch">text_mismatch (turn 1, llm_response): &quot;It is sunny in Paris.&quot; does not contain &quot;snow&quot;
  --&gt; ./typed.yaml:19
   19 |         expect: [{event: response, text_contains: snow, within_ms: 2000}]
  expected: snow
  heard:    It is sunny in Paris.
  the bot&apos;s last events:
    0.002 s  llm_response Hello, how can I help?
    0.003 s  bot_interrupted
    0.104 s  function_call get_weather({&quot;city&quot;:&quot;Paris&quot;})
    0.204 s  function_call_stopped get_weather({&quot;tool_call_id&quot;:&quot;get_weather[]&quot;,&quot;cancelled&quot;:false})
    0.204 s  llm_started
    0.204 s  llm_response It is sunny in Paris.
the bot&apos;s log: suite/logs/bots.json__weather__typed__wrong__001.log</failure>
        </testcase>
        <testcase name="typed/wrong #2" classname="weather" time="2.607">
            <failure message="text_mismatch (turn 1, llm_response): &quot;It is sunny in Paris.&quot; does not contain &quot;snow&quot;" type="text_mismatch">text_mismatch (turn 1, llm_response): &quot;It is sunny in Paris.&quot; does not contain &quot;snow&quot;
  --&gt; ./typed.yaml:19
   19 |         expect: [{event: response, text_contains: snow, within_ms: 2000}]
  expected: snow
  heard:    It is sunny in Paris.
  the bot&apos;s last events:
    0.001 s  llm_response Hello, how can I help?
    0.004 s  bot_interrupted
    0.107 s  function_call get_weather({&quot;city&quot;:&quot;Paris&quot;})
    0.207 s  function_call_stopped get_weather({&quot;tool_call_id&quot;:&quot;get_weather[]&quot;,&quot;cancelled&quot;:false})
    0.208 s  llm_started
    0.208 s  llm_response It is sunny in Paris.
the bot&apos;s log: suite/logs/bots.json__weather__typed__wrong__002.log</failure>
        </testcase>
    </testsuite>
</testsuites>
