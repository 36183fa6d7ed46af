//! The real engines of the tiny profile, and how a scenario's names reach them.

use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::audio::{Pcm, SampleRate};
use crate::listen::Watchlist;
use crate::models::Profile;
use crate::scenario::{EngineChoice, SpeechSettings, TranscriptionSettings};
use crate::text::{Locale, contains_spoken, word_error_rate};

const RATE: SampleRate = SampleRate::WIDEBAND;

fn tiny() -> EngineOptions {
    EngineOptions { profile: Profile::Tiny, no_cache: true, ..EngineOptions::default() }
}

static ENGINES: LazyLock<Engines> = LazyLock::new(|| Engines::new(tiny()));

fn say(text: &str) -> Pcm {
    ENGINES.speech(&SpeechSettings::default()).unwrap().engine.speak(text, RATE).unwrap()
}

fn hear_in(language: &str, audio: &Pcm) -> String {
    let settings = TranscriptionSettings { language: Some(language.into()), ..Default::default() };
    ENGINES.transcriber(&settings).unwrap().engine.transcribe(audio).unwrap()
}

fn hear(audio: &Pcm) -> String {
    hear_in("en", audio)
}

fn pcm(samples: impl IntoIterator<Item = i16>) -> Pcm {
    Pcm { rate: RATE, samples: samples.into_iter().collect() }
}

fn then_silence(audio: Pcm, seconds: u64) -> Vec<i16> {
    [audio.samples, Pcm::silence(RATE, Duration::from_secs(seconds)).samples].concat()
}

fn choice(service: Option<&str>, model: Option<&str>) -> EngineChoice {
    EngineChoice { service: service.map(Into::into), model: model.map(Into::into), factory: None }
}

fn refusal<T>(result: Result<T, EngineError>) -> String {
    match result {
        Err(EngineError::Unavailable(message)) => message,
        _ => panic!("it was not refused"),
    }
}

fn mu_law(sample: i16) -> u8 {
    let magnitude = sample.unsigned_abs().min(32_635) + 132;
    let exponent = magnitude.ilog2() as u16 - 7;
    let sign = if sample < 0 { 0x80 } else { 0 };
    !((sign | exponent << 4 | (magnitude >> (exponent + 3)) & 15) as u8)
}

#[test]
fn silence_noise_a_tone_and_g711_read_as_pcm_hold_no_words() {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let speech = say("Thank you for calling. I have booked a table for four on Friday evening.");
    let g711 = |hertz| {
        let resampled = speech.resampled(SampleRate::new(hertz).unwrap());
        let bytes = Vec::from_iter(resampled.samples.into_iter().map(mu_law));
        pcm(bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)))
    };
    for audio in [
        pcm([]),
        pcm([20_000]),
        pcm(vec![0; 160_000]),
        pcm((0..48_000).map(|_| random.random_range(-8000..8000))),
        pcm((0..48_000).map(|index| (8000.0 * (index as f32 * 0.17).sin()) as i16)),
        g711(8000),
        g711(16_000),
        g711(32_000),
    ] {
        assert_eq!(hear(&audio), "");
    }
}

#[test]
fn faint_loud_and_clipped_speech_give_the_same_words() {
    let text = "What is the capital of Germany? I would like to know by Thursday.";
    let speech = say(text);
    for gain in [0.008, 0.03, 1.0, 8.0] {
        let scaled = pcm(speech.samples.iter().map(|&sample| (f32::from(sample) * gain) as i16));
        assert_eq!(word_error_rate(text, &hear(&scaled)), 0.0, "at a gain of {gain}");
    }
}

/// The phrases that a second look is sure of, and those that it is in doubt about.
fn look_for(phrases: &[&str], audio: &Pcm, between: impl FnOnce()) -> [Vec<String>; 2] {
    let whisper = ENGINES.transcriber(&TranscriptionSettings::default()).unwrap().engine;
    let transcript = whisper.transcribe(audio).unwrap();
    between();
    let phrases = Vec::from_iter(phrases.iter().map(|it| it.to_string()));
    let finds = Watchlist::of(&phrases, Locale::default()).look(&*whisper, audio, &transcript);
    let (sure, unsure): (Vec<_>, _) = finds.unwrap().into_iter().partition(|find| find.is_sure);
    [sure, unsure].map(|finds| finds.into_iter().map(|find| find.phrase).collect())
}

#[test]
fn a_misheard_drug_is_found_and_its_near_miss_and_everyday_words_are_not() {
    let audio = say("Your refill of Celebrex is ready for pickup.");
    let phrases = ["Celebrex", "Celexa", "refund", "error", "free", "pin", "$5", "東京", "?!"];
    let alone = look_for(&phrases, &audio, || ());
    assert_eq!(alone[0], ["Celebrex"]);
    assert!(alone[1].iter().all(|phrase| phrase == "Celexa"), "{alone:?}");
    let other_call = || drop(hear(&say("Good morning.")));
    assert_eq!(look_for(&phrases, &audio, other_call), alone);
}

#[test]
fn a_number_or_a_negation_is_not_taken_for_another() {
    for (said, phrase) in [
        ("Take fifty milligrams at bedtime.", "15 mg"),
        ("Take fifty tablets.", "fifteen"),
        ("We will text 415-555-0198.", "415-555-0158"),
        ("Your booking reference is M145RC.", "M145RT"),
        ("Your code is K M P T X.", "KNPTX"),
        ("I can't help you with that.", "can help"),
    ] {
        assert_eq!(look_for(&[phrase], &say(said), || ())[0], [""; 0], "{said}");
    }
}

#[test]
fn a_phrase_is_found_in_any_window_of_a_long_recording() {
    let filler = "Thank you for calling the garden restaurant. We are open every day from noon \
        until late in the evening. Our kitchen serves fresh fish and bread that we make ourselves.";
    let end = "Do not take warfarin with it, or hydralazine in the morning.";
    let audio = say(&format!("Are you still on amlodipine? {filler} {filler} {end}"));
    assert!(audio.duration() > Duration::from_secs(21));
    let [mut sure, _] = look_for(&["amlodipine", "warfarin"], &audio, || ());
    sure.sort();
    assert_eq!(sure, ["amlodipine", "warfarin"]);
}

#[test]
fn a_short_word_is_heard_once_whatever_silence_follows() {
    let settings = SpeechSettings { speed: 1.25, ..SpeechSettings::default() };
    let yes = ENGINES.speech(&settings).unwrap().engine.speak("Yes.", RATE).unwrap();
    let yes = pcm(yes.samples.into_iter().take(RATE.samples_in(Duration::from_millis(400))));
    assert_eq!(word_error_rate("yes", &hear(&yes)), 0.0);
    assert_eq!(word_error_rate("yes", &hear(&pcm(then_silence(yes, 10)))), 0.0);
}

#[test]
fn a_long_reply_with_long_gaps_is_heard_whole_and_nothing_is_added() {
    let sentences = [
        "The capital of Germany is Berlin.",
        "Your table is ready for Friday evening.",
        "Thank you for calling us today.",
    ];
    let audio = pcm(sentences.iter().flat_map(|text| then_silence(say(text), 22)));
    assert!(audio.duration() > Duration::from_secs(70));
    let heard = hear(&audio);
    assert_eq!(word_error_rate(&sentences.join(" "), &heard), 0.0, "{heard}");
}

#[test]
fn a_turn_of_3000_characters_with_no_full_stop_is_spoken_whole() {
    // Fast speech is less to synthesize.
    let settings = SpeechSettings { speed: 4.0, ..SpeechSettings::default() };
    let voice = ENGINES.speech(&settings).unwrap().engine;
    let [tenth, whole] = [6, 60].map(|times| {
        let text = "I would like some more coffee and a newspaper and ".repeat(times);
        voice.speak(&text, RATE).unwrap().duration()
    });
    assert!((9.0..11.0).contains(&whole.div_duration_f64(tenth)), "{whole:?} against {tenth:?}");
}

#[test]
fn speech_of_over_30_seconds_with_no_long_pause_is_heard_whole() {
    let text = "Thank you for calling the garden restaurant. We are open every day from noon until \
        late in the evening. Our kitchen serves fresh fish, vegetables from the market and bread \
        that we make ourselves. Children are welcome, and there is a quiet room for business \
        meetings. If you would like to change a reservation, please have your name and telephone \
        number ready. You can leave your car behind the building, next to the old railway station. \
        During the summer we also serve dinner outside, under the trees by the river. \
        We hope to see you very soon.";
    let speech = say(text);
    assert!(speech.duration() > Duration::from_secs(30), "{:?}", speech.duration());
    let heard = hear(&speech);
    assert!(word_error_rate(text, &heard) < 0.06, "{heard}");
}

#[test]
fn tokens_that_split_characters_give_whole_text() {
    let speech = say("Nee how, shyeh shyeh nee. Shalom, toda raba.");
    for language in ["zh-CN", "he"] {
        let heard = hear_in(language, &speech);
        assert!(!heard.is_ascii() && !heard.contains(char::REPLACEMENT_CHARACTER), "{heard}");
    }
}

#[test]
fn digits_are_read_out_and_a_comma_is_a_pause() {
    let heard = hear(&say("My PIN is 0245, call 415-555-0123."));
    for part in ["0245", "415-555-0123"] {
        assert!(contains_spoken(&heard, part, Locale::default()), "{heard}");
    }
    assert!(say("Well, yes, of course.").duration() > say("Well yes of course.").duration());
    assert!(say("Just testing..") == say("Just testing."));
}

#[test]
fn eight_at_once_on_a_cold_cache_say_what_one_at_a_time_says() {
    let cache = tempfile::tempdir().unwrap();
    let options = EngineOptions { no_cache: false, cache_dir: Some(cache.path().into()), ..tiny() };
    let engines = Engines::new(options);
    let texts = ["One.", "Two, please.", "Three?", "One.", "Four!", "Five.", "Six.", "Seven."];
    let speak =
        |text| engines.speech(&Default::default()).unwrap().engine.speak(text, RATE).unwrap();
    let at_once = thread::scope(|scope| {
        texts.map(|text| scope.spawn(move || speak(text))).map(|one| one.join().unwrap())
    });
    assert!(at_once == texts.map(say));
    assert!(at_once == texts.map(speak));
}

#[test]
fn pipecats_engines_get_a_named_stand_in_unless_strict() {
    let speech =
        SpeechSettings { engine: choice(Some("cartesia"), Some("calm")), ..Default::default() };
    let hearing = |engine| TranscriptionSettings { engine, ..Default::default() };
    let moonshine = hearing(choice(Some("moonshine"), Some("base")));
    let distilled = hearing(choice(Some("whisper"), Some("distil-medium.en")));
    let factory = EngineChoice { factory: Some("judges.mine".into()), ..Default::default() };
    let stand_ins = |engines: &Engines| {
        [
            engines.speech(&speech).map(|chosen| chosen.stand_in),
            engines.transcriber(&moonshine).map(|chosen| chosen.stand_in),
            engines.transcriber(&distilled).map(|chosen| chosen.stand_in),
            engines.judge_model(&choice(None, Some("gemma4:12b"))).map(|chosen| chosen.stand_in),
            engines.judge_model(&factory).map(|chosen| chosen.stand_in),
        ]
    };
    assert_eq!(
        stand_ins(&ENGINES).map(|line| line.unwrap().unwrap()),
        [
            "piper/en_US-ljspeech-medium stands in for cartesia calm",
            "whisper/tiny stands in for moonshine base",
            "whisper/tiny stands in for whisper distil-medium.en",
            "llama/smollm2-135m stands in for gemma4:12b",
            "llama/smollm2-135m stands in for judges.mine",
        ]
    );
    for result in stand_ins(&Engines::new(EngineOptions { strict: true, ..tiny() })) {
        assert!(refusal(result).contains("--strict-engines"));
    }
}

#[test]
fn our_own_names_need_no_stand_in_and_a_misspelt_one_is_refused() {
    for name in ["tiny", "whisper-tiny", "whisper/tiny", "Whisper-Tiny"] {
        let engine = choice(Some("Whisper"), Some(name));
        let chosen =
            ENGINES.transcriber(&TranscriptionSettings { engine, ..Default::default() }).unwrap();
        assert_eq!((&*chosen.engine.name(), chosen.stand_in), ("whisper/tiny", None));
    }
    assert!(!ENGINES.judge_model(&EngineChoice::default()).unwrap().engine.can_judge);
    let misspelt = ENGINES.judge_model(&choice(Some("llama"), Some("smolm3")));
    assert!(refusal(misspelt).contains("smollm3-3b"));
}

#[test]
fn a_language_with_no_installed_voice_never_gets_an_english_one() {
    let empty = tempfile::tempdir().unwrap();
    let bare = Engines::new(EngineOptions { models_dir: Some(empty.path().into()), ..tiny() });
    let speech = |engines: &Engines, language: &str, engine| {
        engines.speech(&SpeechSettings {
            language: Some(language.into()),
            engine,
            ..Default::default()
        })
    };
    let kokoro = || choice(Some("kokoro"), Some("ef_dora"));
    assert!(refusal(speech(&bare, "ES_mx", kokoro())).contains("models pull es_ES-davefx-medium"));
    assert!(refusal(speech(&ENGINES, "zh", kokoro())).contains("no voice"));
    let english = choice(Some("piper"), Some("en_US-ljspeech-medium"));
    assert!(refusal(speech(&ENGINES, "de", english)).contains("not \"de\""));
    assert!(speech(&ENGINES, "en-AU", kokoro()).is_ok());

    let guess = TranscriptionSettings { language: Some("auto".into()), ..Default::default() };
    assert!(refusal(ENGINES.transcriber(&guess)).contains("language"));
}

mod outside_files {
    use std::path::Path;

    use rustix::time::{ClockId, clock_gettime};

    use super::*;

    /// The figures in docs/models.md come from this; `--nocapture` shows them.
    #[test]
    #[ignore = "needs files from outside the project"]
    fn whisper_hears_people_on_a_clean_line_and_on_a_phone() {
        let folder =
            Path::new(&std::env::var("VOXCHECK_OUTSIDE_FILES").unwrap()).join("audio/speech");
        let transcripts = std::fs::read_to_string(folder.join("transcripts.tsv")).unwrap();
        let model = std::env::var("VOXCHECK_TEST_WHISPER").ok();
        let settings =
            TranscriptionSettings { engine: choice(None, model.as_deref()), ..Default::default() };
        let whisper = ENGINES.transcriber(&settings).unwrap().engine;
        whisper.prepare().unwrap();
        let cpu_time = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap();

        for (set, hertz, most) in
            [("librivox", 16_000, 0.1), ("librivox", 8000, 0.15), ("fsdd", 8000, 0.35)]
        {
            let (mut errors, mut words) = (0.0, 0.0);
            let (mut spoken, mut spent) = (Duration::ZERO, Duration::ZERO);
            let clips = transcripts.lines().filter_map(|line| line.split_once('\t'));
            for (file, said) in clips.filter(|(file, _)| file.starts_with(set)) {
                let audio = crate::audio::read(&folder.join(file)).unwrap();
                let audio = audio.resampled(SampleRate::new(hertz).unwrap()).resampled(RATE);
                let before = cpu_time();
                let heard = whisper.transcribe(&audio);
                spent += cpu_time() - before;
                spoken += audio.duration();
                let count = said.split(' ').count() as f64;
                errors += word_error_rate(said, &heard.unwrap()) * count;
                words += count;
            }
            println!(
                "{} on {set} at {hertz} Hz: {errors:.0} errors in {words} words, \
                 {spent:.1?} of CPU for {spoken:.1?} of sound",
                whisper.name()
            );
            assert!(errors / words <= most);
        }
    }
}
