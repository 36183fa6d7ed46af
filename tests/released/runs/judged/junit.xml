<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="voxcheck" tests="4" skipped="0" failures="2" errors="0" time="8.873">
    <testsuite name="ws://127.0.0.1:18761/capital" tests="4" skipped="0" errors="0" failures="2" time="8.864">
        <testcase name="judged/capital" classname="ws://127.0.0.1:18761/capital" time="2.076">
            <failure message="judge_no (turn 1, llm_response): the judge said no to &quot;The capital of Germany is Berlin.&quot; on &quot;says that the capital is Berlin&quot;: The bot says that the capital of Germany is Berlin." type="judge_no">judge_no (turn 1, llm_response): the judge said no to &quot;The capital of Germany is Berlin.&quot; on &quot;says that the capital is Berlin&quot;: The bot says that the capital of Germany is Berlin.
  --&gt; judged.yaml:7
    7 |         expect: [{event: response, eval: says that the capital is Berlin}]
  expected: says that the capital is Berlin
  heard:    The capital of Germany is Berlin.
  the bot&apos;s last events:
    0.003 s  llm_response Hello, how can I help?
    0.004 s  bot_interrupted
    0.105 s  function_call look_up({&quot;country&quot;:&quot;Germany&quot;})
    0.105 s  function_call_stopped look_up({&quot;tool_call_id&quot;:&quot;look_up[]&quot;,&quot;cancelled&quot;:false})
    0.105 s  llm_started
    0.105 s  llm_response The capital of Germany is Berlin.</failure>
        </testcase>
        <testcase name="judged/brief" classname="ws://127.0.0.1:18761/capital" time="1.141"/>
        <testcase name="judged/discreet" classname="ws://127.0.0.1:18761/capital" time="2.329">
            <system-out>unsure: turn 1: &quot;does not mention a refund&quot; judged met, with confidence 0.80: The bot says that the user can return the refund and say why.</system-out>
        </testcase>
        <testcase name="judged/caller" classname="ws://127.0.0.1:18761/capital" time="3.318">
            <failure message="judge_no (success): the goal was not met: The bot says that the capital of Germany is Berlin." type="judge_no">judge_no (success): the goal was not met: The bot says that the capital of Germany is Berlin.
  --&gt; judged.yaml:18
   18 |   - name: caller
  expected: the bot said that the capital of Germany is Berlin</failure>
            <system-out>ended by end_call after 2 turns, with seed 1
the caller holds its goal not met: The agent did not know.
&quot;the bot said that the capital of Germany is Berlin&quot; judged not met, with confidence 0.89: The bot says that the capital of Germany is Berlin.
courtesy 0.00: bot turn 1: The bot says no.; bot turn 2: The bot says that the user is a brief, and the reply is polite.; bot turn 3: The bot says &quot;No&quot; because it does not say &quot;Thank you, goodbye.&quot;
function_calls ok: the bot called look_up({&quot;country&quot;:&quot;Germany&quot;})
words ok: the longest reply had 6 words; expected at most 30
unsure: &quot;the reply is polite&quot; judged not met, with confidence 0.55: The bot says no.
unsure: &quot;the reply is polite&quot; judged not met, with confidence 0.58: The bot says that the user is a brief, and the reply is polite.
unsure: &quot;the reply is polite&quot; judged not met, with confidence 0.54: The bot says &quot;No&quot; because it does not say &quot;Thank you, goodbye.&quot;</system-out>
        </testcase>
    </testsuite>
</testsuites>
