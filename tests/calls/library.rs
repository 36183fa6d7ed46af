//! The library, as another program uses it: with engines of its own.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use voxcheck::{
    Answer, EngineError, EngineOptions, Engines, EventKind, Expectation, FailureKind, Judge,
    Modality, Pcm, Progress, Question, SampleRate, Scenario, Session, Speech, Status, Transcriber,
    Turn, Verdict,
};

use super::*;

struct JudgeBy<F>(F);

impl<F: Fn(&Question) -> Result<Verdict, EngineError> + Send + Sync> Judge for JudgeBy<F> {
    fn name(&self) -> String {
        "mine/judge".into()
    }

    fn judge(&self, question: &Question) -> Result<Verdict, EngineError> {
        self.0(question)
    }
}

/// Says a flat sound, and hears any sound as one word.
struct Toy;

impl Speech for Toy {
    fn name(&self) -> String {
        "mine/voice".into()
    }

    fn speak(&self, _: &str, rate: SampleRate) -> Result<Pcm, EngineError> {
        Ok(Pcm { rate, samples: vec![5_000; rate.samples_in(Duration::from_millis(100))] })
    }
}

impl Transcriber for Toy {
    fn name(&self) -> String {
        "mine/ears".into()
    }

    fn transcribe(&self, _: &Pcm) -> Result<String, EngineError> {
        Ok("Berlin".into())
    }
}

fn judged_question() -> Scenario {
    let mut reply = Expectation::new(EventKind::Response);
    reply.eval = Some("names the capital".into());
    Scenario::scripted("capital", vec![Turn::saying("Which city?").expecting(reply)])
}

#[tokio::test]
async fn a_spoken_call_needs_no_model_when_the_program_brings_its_engines() {
    let _alone = support::real_time();
    let (url, _) = mock::answering(|mut bot| {
        (0..25).for_each(|_| drop(bot.wait_for("raw-audio")));
        bot.play(&[5_000; 3_200]);
        bot.stay();
    });
    let (sandbox, steps) = (Sandbox::new(), Arc::new(Mutex::new(Vec::new())));
    let mut scenario = judged_question();
    (scenario.user.modality, scenario.judge.modality) = (Modality::Audio, Modality::Audio);
    let mut options = EngineOptions::default();
    options.models_dir = Some(sandbox.path("no-models"));
    let told = steps.clone();
    let session = Session::new(scenario, &url)
        .unwrap()
        .engines(Engines::new(options))
        .speech(Arc::new(Toy))
        .transcriber(Arc::new(Toy))
        .judge(Arc::new(JudgeBy(|_: &Question| Ok(Verdict::certain(Answer::Yes)))))
        .record_to(sandbox.path("call"))
        .on_progress(move |step| told.lock().unwrap().push(step.clone()));

    let outcome = session.run().await;
    assert!(outcome.passed(), "{outcome:#?}");
    assert_eq!(outcome.engines.transcription.as_deref(), Some("mine/ears"));
    assert!(outcome.events_seen.iter().any(|event| event["type"] == "response"));
    assert!(outcome.debug_log.iter().any(|line| line.contains("Which city?")));
    assert!(steps.lock().unwrap().contains(&Progress::Heard("Berlin".into())));
    assert_eq!(hound::WavReader::open(sandbox.path("call/call.wav")).unwrap().spec().channels, 2);
}

#[tokio::test]
async fn a_judge_that_fails_is_an_error_and_no_verdict() {
    let (url, _) = mock::answering(|mut bot| {
        bot.wait_for("send-text");
        bot.write("Berlin.");
        bot.stay();
    });
    let judge = JudgeBy(|_: &Question| Err(EngineError::Failed("out of memory".into())));
    let outcome = Session::new(judged_question(), &url).unwrap().judge(Arc::new(judge)).run().await;
    assert_eq!(
        (outcome.status(), outcome.failures[0].kind),
        (Status::Error, FailureKind::JudgeNoVerdict)
    );
}

#[tokio::test]
async fn stop_bot_and_trigger_disconnect_reach_the_bot() {
    let (port, bot) = mock::listen(|stream| {
        let mut request = [0; 256];
        stream.peek(&mut request).unwrap();
        let mut bot = Bot::ready(stream);
        bot.write("Hello.");
        let requests = std::iter::from_fn(|| bot.wait_for("client-message"));
        (String::from_utf8_lossy(&request).into_owned(), requests.last().unwrap())
    });
    let greeting = Turn::default().expecting(Expectation::new(EventKind::Response));
    let session =
        Session::new(Scenario::scripted("s", vec![greeting]), &format!("ws://127.0.0.1:{port}"));
    assert!(session.unwrap().stop_bot(true).trigger_disconnect(true).run().await.passed());
    let (request, last) = bot.join().unwrap();
    assert!(request.contains("trigger_disconnect=true"), "{request}");
    assert_eq!(last["data"]["t"], "eval-cancel");
}

#[tokio::test]
async fn a_check_that_its_modality_cannot_serve_is_skipped_with_the_reason() {
    let turn = Turn::saying("Hello").expecting(Expectation::new(EventKind::TtsResponse));
    let url = format!("ws://127.0.0.1:{}/ws", support::free_port());
    let outcome = Session::new(Scenario::scripted("s", vec![turn]), &url).unwrap().run().await;
    assert_eq!((outcome.status(), outcome.passed()), (Status::Skipped, false));
    assert!(outcome.skipped.unwrap().contains("`tts_response` needs the bot to speak"));
}

#[tokio::test]
async fn a_session_that_is_dropped_stops_dialling() {
    let port = support::free_port();
    let greeting = Turn::default().expecting(Expectation::new(EventKind::Response));
    let session =
        Session::new(Scenario::scripted("s", vec![greeting]), &format!("ws://127.0.0.1:{port}"));
    let call = session.unwrap().connect_timeout(Duration::from_secs(60)).run();
    assert!(tokio::time::timeout(Duration::from_millis(300), call).await.is_err());
    tokio::time::sleep(Duration::from_millis(100)).await;

    let next_bot = tokio::net::TcpListener::bind(("127.0.0.1", port)).await.unwrap();
    assert!(tokio::time::timeout(Duration::from_millis(500), next_bot.accept()).await.is_err());
}

mod slow {
    use super::*;

    #[tokio::test]
    #[ignore = "slow"]
    async fn pings_are_answered_while_the_judge_thinks_for_30_seconds() {
        let pongs = Arc::new((Mutex::new(0), Condvar::new()));
        let counted = pongs.clone();
        let (url, _) = mock::answering(move |mut bot| {
            bot.wait_for("send-text");
            bot.write("Berlin.");
            while bot.0.send(Message::Ping("".into())).is_ok() {
                while bot.0.read().is_ok_and(|message| !message.is_pong()) {}
                *counted.0.lock().unwrap() += 1;
                counted.1.notify_all();
                std::thread::sleep(Duration::from_secs(1));
            }
        });
        // It says yes only once thirty pings have been answered during its own work.
        let judge = JudgeBy(move |_: &Question| {
            let count = pongs.0.lock().unwrap();
            let enough = *count + 30;
            let waited =
                pongs.1.wait_timeout_while(count, Duration::from_secs(60), |it| *it < enough);
            Ok(Verdict::certain(if waited.unwrap().1.timed_out() {
                Answer::No
            } else {
                Answer::Yes
            }))
        });
        let outcome =
            Session::new(judged_question(), &url).unwrap().judge(Arc::new(judge)).run().await;
        assert!(outcome.passed(), "{outcome:#?}");
    }
}
