//! Every key of a scenario file and a manifest. Files are checked against these tables, and the
//! JSON Schemas are made from them. A new key is a row here, and a line where its table is read.

use std::sync::LazyLock;

use super::limits::{MAX_CALL_SECONDS, MAX_COUNT, MAX_PAUSE_MS, MAX_WAIT_MS};
use super::shape::Shape::{AnyText, Data, Flag, Number, Text, Whole};
use super::shape::{Key, Role, Shape, Table};
use crate::audio::line;
use crate::scenario::{CheckFrom, EventKind, MarkerKind, Measure, Modality, Quantity, WireKind};

/// The `measure:` that compares tool calls with a list.
pub(super) const FUNCTION_CALLS: &str = "function_calls";
pub(super) const UNUSED: &str = "accepted from Pipecat's files, to no effect";
const COUNT: Shape = Whole(1..=MAX_COUNT);

pub(super) static SCENARIO_FILE: LazyLock<Shape> = LazyLock::new(|| {
    let name = key("name", Text, "its name in results").required();
    let scenario = map("scenario", Role::Settings, [name].into_iter().chain(scenario_keys()));
    let own = [
        key("name", Text, "the start of each of its scenarios' names").required(),
        key("scenarios", list(scenario), "the scenarios; a key beside this list is their default"),
    ];
    map("file", Role::File, own.into_iter().chain(scenario_keys()))
});

pub(super) static MANIFEST: LazyLock<Shape> = LazyLock::new(|| {
    let body = [
        key("path", Text, "a YAML or JSON file, in whose folder the bot starts"),
        key("data", Data, "the body itself"),
    ];
    let body = either(Text, map("runner body", Role::Checks, body));
    let wire = choice("wire", WireKind::ALL.iter().map(|wire| wire.name()));
    let entry = [
        key("bot", Text, "the bot's file, under `bots_dir`").required(),
        key("name", Text, "its label in results; `bot` by default"),
        key("scenarios", list(Text), "names under `scenarios_dir`, or paths of YAML files")
            .required(),
        key("wire", wire, "the protocol that the bot speaks; that of --wire by default"),
        key("url", Text, "where the bot is called, with {port}; by default as its wire has it"),
        key("runner_body", body, "what the bot is given as `--runner-body`"),
        key("concurrency", COUNT, "the most runs of this entry at once"),
    ];
    let keys = [
        key("suite", list(map("suite entry", Role::Settings, entry)), "the bots").required(),
        key("spawn", Text, "the command that starts a bot, with {python}, {bot} and {port}"),
        key("python", Text, "the interpreter that {python} stands for"),
        key("bots_dir", Text, "the bots' folder; the manifest's by default"),
        key("scenarios_dir", Text, "the scenarios' folder; `scenarios` by default"),
        key("runs_dir", Text, "the folder that run folders go in"),
        key("cache_dir", Text, "the folder of cached speech"),
        key("concurrency", COUNT, "the most runs at once; 4 by default"),
        key("repeat", COUNT, "how often each scenario runs, for a pass rate"),
        key("base_port", Whole(1..=u16::MAX as u64), "the first port to give a bot"),
        key("record", Flag, "whether to keep each call's audio"),
    ];
    map("manifest", Role::File, keys)
});

fn scenario_keys() -> Vec<Key> {
    let seconds = Number(0.001..=MAX_CALL_SECONDS);
    vec![
        key("turns", list(turn()), "what a scripted caller does, in order"),
        key("user", user(), "how the caller's turns reach the bot"),
        key("judge", judge(), "how the bot's replies are taken in and judged"),
        key("context", any_list(Data), "LLM messages that replace the bot's context"),
        key(
            "stop_on_failure",
            Flag,
            "whether the first failed turn ends the call; true by default",
        ),
        key("trigger_disconnect", Flag, "whether hanging up fires the bot's disconnect handler"),
        key("budgets", budgets(), "bounds on every turn's measures"),
        key("line", line(), "what happens to the caller's audio on its way to the bot"),
        key("session", session(), "the client's half of the bot, where the server is only a model"),
        key("tools", any_list(canned_tool()), "what each tool returns, where the client runs it"),
        key("tags", either(Text, any_list(Text)), "words to choose scenarios by, with --tag"),
        key(
            "matrix",
            either(Text, either(Data, list(Data))),
            "values for each {{name}}: lists to combine, a list of rows, or a CSV file",
        ),
        key("persona", Text, "who a simulated caller is"),
        key("goal", Text, "what the simulated caller wants"),
        key("success", Text, "what the bot must have done by the end, for the judge"),
        key("metrics", any_list(metric()), "further scores of the conversation"),
        key("behavior", behavior(), "how often the simulated caller does not wait its turn"),
        key("simulator", language_model(), "the model that plays the caller"),
        key("max_turns", COUNT, "the most turns that the simulated caller takes; 20 by default"),
        key("max_duration_s", seconds.clone(), "the longest simulated call; 300 by default"),
        key("max_silence_s", seconds, "the longest lull in a simulated call; 30 by default"),
        key("runs", COUNT, "how many simulated calls a suite makes; each must pass"),
    ]
}

fn turn() -> Shape {
    let pause = key("pause_ms", Whole(1..=MAX_PAUSE_MS), "the silence's length").required();
    let parts = list(either(Text, map("pause", Role::Checks, [pause])));
    let send_after = [
        key("event", event(), "the event that the delay counts from"),
        key("delay_ms", Whole(0..=MAX_WAIT_MS), "how long after it to send"),
    ];
    let send_after = map("send_after block", Role::Settings, send_after);
    let keys = [
        key("user", either(AnyText, parts), "what the caller says: text, or text and pauses"),
        key("audio", Text, "a recording of `user`, played in place of synthesis"),
        key("dtmf", Text, "keys to press: 0 to 9, * and #"),
        key("image", Text, "an image for the bot to fetch"),
        key("send_after", send_after, "when to send, if not once the bot is quiet"),
        key("expect", any_list(expectation()), "the events that should follow, in order"),
        key("budgets", budgets(), "bounds on this turn's measures"),
    ];
    map("turn", Role::Checks, keys)
}

fn expectation() -> Shape {
    let marker = choice("marker", MarkerKind::ALL.iter().map(|kind| kind.name()));
    let check_from = choice("starting point", CheckFrom::ALL.iter().map(|from| from.name()));
    let keys = [
        key("event", event(), "the event to wait for").required(),
        key("within_ms", Whole(1..=MAX_WAIT_MS), "its deadline, from the turn's send"),
        key("absent", Flag, "whether the event must not come before the deadline"),
        key("check_from", check_from, "where the search begins"),
        key(
            "text_contains",
            either(Text, list(Text)),
            "a phrase that its text must hold, or several",
        ),
        key(
            "text_excludes",
            either(Text, list(Text)),
            "a phrase that its text must not hold, or several",
        ),
        key("text_matches", either(Text, list(Text)), "Python regular expressions that must match"),
        key("eval", Text, "a criterion for the judge"),
        key("allow_continue", Flag, "whether the judge may wait for more of the reply"),
        key(
            "calls",
            list(call()),
            "the tool calls to find in any order, or with `absent` to forbid",
        ),
        key("name", Text, "the function of the one call to find, or with `absent` to forbid"),
        key("args", Data, "arguments that the one call must have, among others"),
        key("marker", marker, "the marker's meaning"),
        key("marker_first", Flag, "whether the marker comes before any text"),
        key("markers", Whole(0..=MAX_COUNT), "how many markers the raw text holds"),
        key("text_after", Flag, "whether text follows the first marker"),
        key("metric", Text, "the kind of metric that the report must hold, such as ttfb"),
        key("processor", Text, "text in the name of the processor that measured it"),
    ];
    map("expectation", Role::Checks, keys)
}

fn event() -> Shape {
    choice("event", EventKind::ALL.iter().map(|event| event.name()))
}

fn call() -> Shape {
    let keys = [
        key("name", Text, "the function"),
        key("args", Data, "arguments that it must have, among others"),
    ];
    either(Text, map("call", Role::Checks, keys))
}

fn budgets() -> Shape {
    let budget =
        |measure: &Measure| key(measure.name(), Whole(0..=MAX_WAIT_MS), "the most it may be");
    map("budgets block", Role::Checks, Measure::ALL.iter().map(budget))
}

fn line() -> Shape {
    let kinds = choice("noise", ["white", "pink", "babble", "file"].into_iter());
    let noise = [
        key("kind", kinds, "what it sounds like"),
        key("file", Text, "a recording to loop, in place of a kind"),
        key("snr_db", Number(line::SNR_DB), "how far it lies below the caller's speech").required(),
    ];
    let keys = [
        key("preset", choice("preset", ["phone"].into_iter()), "a telephone's band and codec"),
        key("noise", map("noise block", Role::Checks, noise), "sound around the caller"),
        key("packet_loss", Number(line::PACKET_LOSS), "the share of frames lost; 0.02 is 2%"),
        key("jitter_ms", Whole(0..=line::MOST_JITTER_MS), "the most that a frame is held back"),
        key("seed", Whole(0..=u32::MAX as u64), "the same seed gives the same noise and losses"),
    ];
    map("line block", Role::Checks, keys)
}

fn behavior() -> Shape {
    let chance = |name, about| key(name, Number(0.0..=1.0), about);
    let keys = [
        chance("interrupt", "the chance that it talks over a reply"),
        chance("backchannel", "the chance that it acknowledges a reply in passing"),
        chance("hesitate", "the chance that it pauses in mid-sentence"),
        chance("go_silent", "the chance that it lets a turn go by"),
        chance("aside", "the chance that it speaks to someone else before a turn"),
    ];
    map("behavior block", Role::Checks, keys)
}

fn session() -> Shape {
    let function = [
        key("type", choice("tool type", ["function"].into_iter()), "the default, and the only one"),
        key("name", Text, "the function").required(),
        key("description", Text, "when the model should call it"),
        key("parameters", Data, "its arguments, as a JSON Schema"),
    ];
    let keys = [
        key("instructions", Text, "the model's system prompt"),
        key("voice", Text, "the voice that it speaks with"),
        key("tools", any_list(map("function", Role::Checks, function)), "what it may call"),
        key(
            "turn_detection",
            Data,
            "how the server finds the end of a turn; server_vad by default",
        ),
        key("transcription", Text, "the server's model for transcribing the caller"),
        key("greets", Flag, "whether it speaks first; by default, if the caller waits for that"),
    ];
    map("session block", Role::Checks, keys)
}

fn canned_tool() -> Shape {
    let keys = [
        key("name", Text, "the function").required(),
        key("result", either(AnyText, Data), "its output: text, or data to send as JSON")
            .required(),
        key("delay_ms", Whole(0..=MAX_WAIT_MS), "how long it takes; 0 by default"),
    ];
    map("tool", Role::Checks, keys)
}

fn metric() -> Shape {
    let measure = choice("measure", Quantity::all().map(Quantity::name).chain([FUNCTION_CALLS]));
    let keys = [
        key("name", Text, "its name in results; the measure's by default"),
        key("criterion", Text, "what each of the bot's turns should be, for the judge"),
        key(
            "min_score",
            Number(0.0..=1.0),
            "the least share of turns that must meet the criterion",
        ),
        key("measure", measure, "what to measure, in place of a criterion"),
        key("min_value", Number(0.0..=1e9), "the least that the measure may be"),
        key("max_value", Number(0.0..=1e9), "the most that the measure may be"),
        key("calls", any_list(call()), "for function_calls, all the calls that the bot may make"),
        key("text_contains", either(Text, list(Text)), "what the bot must say at some point"),
        key("text_excludes", either(Text, list(Text)), "what the bot must never say"),
    ];
    map("metric", Role::Checks, keys)
}

fn user() -> Shape {
    let speech = [
        key(
            "voice",
            either(Text, list(Text)),
            "a Piper or Kokoro voice, or a Piper file; in a simulation, a list for its runs to take in turn",
        ),
        key("speaker", Text, "a name or a number, for a Piper voice with several speakers"),
        key("language", AnyText, "the language that the caller speaks"),
        key("speed", Number(0.25..=4.0), "the pace, where 1 is the voice's own"),
        key("sample_rate", Whole(4_000..=384_000), "the microphone's rate; 16000 by default"),
        key("api_key", AnyText, UNUSED),
    ];
    let keys = [modality(), key("speech", engine("speech block", speech), "the caller's voice")];
    map("user block", Role::Settings, keys)
}

fn judge() -> Shape {
    let transcription = [
        key("language", AnyText, "the language that the bot speaks; English by default"),
        key("vocabulary", list(Text), "names and terms to listen for, beside those of the checks"),
        key("device", Text, UNUSED),
        key("compute_type", Text, UNUSED),
        key("padding_secs", Number(0.0..=MAX_CALL_SECONDS), UNUSED),
    ];
    let eval = [
        key("explainer", either(Flag, language_model()), UNUSED),
        key("explain_below", Number(0.0..=100.0), UNUSED),
        key("allow_continue", Flag, "the default of each expectation's `allow_continue`"),
    ];
    let keys = [
        modality(),
        key("eval", engine("eval block", eval.into_iter().chain(server_keys())), "what judges"),
        key("transcription", engine("transcription block", transcription), "what hears the bot"),
    ];
    map("judge block", Role::Settings, keys)
}

fn modality() -> Key {
    let names = Modality::ALL.iter().map(|modality| modality.name());
    key("modality", choice("modality", names), "whether this side types or speaks; text by default")
}

fn language_model() -> Shape {
    engine("model block", server_keys())
}

fn server_keys() -> [Key; 2] {
    [key("endpoint", Text, UNUSED), key("extra", Data, UNUSED)]
}

fn engine(noun: &'static str, more: impl IntoIterator<Item = Key>) -> Shape {
    let keys = [
        key(
            "service",
            Text,
            "piper, kokoro, whisper or llama, or a Pipecat service for it to stand in for",
        ),
        key("model", Text, "a name from the catalogue, or a local file"),
        key("factory", Text, "a Python factory, which a local engine stands in for"),
    ];
    map(noun, Role::Engine, keys.into_iter().chain(more))
}

fn key(name: &'static str, shape: Shape, about: &'static str) -> Key {
    Key { name, shape, required: false, about }
}

fn map(noun: &'static str, role: Role, keys: impl IntoIterator<Item = Key>) -> Shape {
    Shape::Map(Table { noun, role, keys: keys.into_iter().collect() })
}

fn list(of: Shape) -> Shape {
    Shape::List { of: Box::new(of), may_be_empty: false }
}

fn any_list(of: Shape) -> Shape {
    Shape::List { of: Box::new(of), may_be_empty: true }
}

fn either(scalar: Shape, collection: Shape) -> Shape {
    Shape::Either(Box::new([scalar, collection]))
}

fn choice(noun: &'static str, names: impl Iterator<Item = &'static str>) -> Shape {
    Shape::Choice { noun, names: names.collect() }
}
