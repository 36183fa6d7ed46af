//! How well a judge's verdicts agree with labels.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::cases::Case;
use super::{Answer, Finding, Verdict};

/// A case and what the judge made of it.
#[derive(Debug, Clone)]
pub(crate) struct JudgedCase<'a> {
    pub(crate) case: &'a Case,
    pub(crate) verdict: Verdict,
    pub(crate) findings: Vec<Finding>,
    pub(crate) took: Duration,
}

impl JudgedCase<'_> {
    pub(crate) fn is_right(&self) -> bool {
        self.case.label == if self.verdict.passed() { Answer::Yes } else { self.verdict.answer }
    }

    fn should_pass(&self) -> bool {
        self.case.label == Answer::Yes
    }
}

/// The figures of a group of cases. A rate over no cases is `None`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Agreement {
    pub(crate) cases: usize,
    /// Of all cases, those whose answer is the label.
    pub(crate) accuracy: Option<f64>,
    pub(crate) false_passes: usize,
    /// Of the cases that should not pass, those that did.
    pub(crate) false_pass_rate: Option<f64>,
    /// Of the same cases, those that passed and were not marked unsure.
    pub(crate) sure_false_pass_rate: Option<f64>,
    pub(crate) false_fails: usize,
    /// Of the cases that should pass, those that did not.
    pub(crate) false_fail_rate: Option<f64>,
    pub(crate) unsure_rate: Option<f64>,
    /// The accuracy of the verdicts that are not marked unsure.
    pub(crate) sure_accuracy: Option<f64>,
    pub(crate) seconds_per_case: f64,
}

impl Agreement {
    pub(crate) fn of<'a>(judged: impl IntoIterator<Item = &'a JudgedCase<'a>>) -> Self {
        let all: Vec<&JudgedCase> = judged.into_iter().collect();
        let count = |test: fn(&JudgedCase) -> bool| all.iter().filter(|one| test(one)).count();
        let rate = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let false_passes = count(|one| one.verdict.passed() && !one.should_pass());
        let sure_false_passes =
            count(|one| one.verdict.passed() && !one.verdict.unsure && !one.should_pass());
        let false_fails = count(|one| !one.verdict.passed() && one.should_pass());
        let (positives, sure) = (count(|one| one.should_pass()), count(|one| !one.verdict.unsure));
        let took: Duration = all.iter().map(|one| one.took).sum();
        Self {
            cases: all.len(),
            accuracy: rate(count(|one| one.is_right()), all.len()),
            false_passes,
            false_pass_rate: rate(false_passes, all.len() - positives),
            sure_false_pass_rate: rate(sure_false_passes, all.len() - positives),
            false_fails,
            false_fail_rate: rate(false_fails, positives),
            unsure_rate: rate(all.len() - sure, all.len()),
            sure_accuracy: rate(count(|one| !one.verdict.unsure && one.is_right()), sure),
            seconds_per_case: took.as_secs_f64() / all.len().max(1) as f64,
        }
    }

    pub(crate) fn by_tag<'a>(judged: &'a [JudgedCase]) -> BTreeMap<&'a str, Self> {
        let mut groups: BTreeMap<&str, Vec<&JudgedCase>> = BTreeMap::new();
        for one in judged {
            groups.entry(&one.case.tag).or_default().push(one);
        }
        groups.into_iter().map(|(tag, group)| (tag, Self::of(group))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::{Question, Subject};
    use Answer::{Continue, No, NotApplicable, Yes};

    #[test]
    fn each_rate_is_over_the_cases_that_could_have_had_that_error() {
        let rows = [
            ("a", Yes, Yes, false),
            ("a", Yes, NotApplicable, false),
            ("a", Yes, Continue, true),
            ("b", No, Yes, false),
            ("b", Continue, Yes, true),
            ("b", Continue, No, false),
            ("b", No, No, false),
            ("b", No, No, false),
        ];
        let question = Question {
            criterion: String::new(),
            subject: Subject::BotTurn,
            conversation: Vec::new(),
            transcribed: false,
        };
        let cases = rows.map(|(tag, label, ..)| Case {
            line: 1,
            tag: tag.into(),
            question: question.clone(),
            label,
        });
        let judged = Vec::from_iter(cases.iter().zip(rows).map(|(case, (.., answer, unsure))| {
            let verdict = Verdict { unsure, ..Verdict::certain(answer) };
            JudgedCase { case, verdict, findings: Vec::new(), took: Duration::from_secs(2) }
        }));

        let expected = Agreement {
            cases: 8,
            accuracy: Some(0.5),
            false_passes: 2,
            false_pass_rate: Some(0.4),
            sure_false_pass_rate: Some(0.2),
            false_fails: 1,
            false_fail_rate: Some(1.0 / 3.0),
            unsure_rate: Some(0.25),
            sure_accuracy: Some(4.0 / 6.0),
            seconds_per_case: 2.0,
        };
        assert_eq!(Agreement::of(&judged), expected);
        let tags = Agreement::by_tag(&judged);
        assert_eq!((tags["a"].false_pass_rate, tags["b"].false_fail_rate), (None, None));
    }
}
