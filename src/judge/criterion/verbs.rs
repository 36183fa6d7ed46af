//! The English verbs that criteria use for what a bot does.

/// What a speaker does. "Includes" and "opens" are left out: in "says that the room is large and
/// includes breakfast" they are not the bot's.
const BOT_VERBS: &str = "acknowledge address admit advise agree answer apologise apologize argue \
    ask assure blame book cancel check claim clarify collect compare confirm congratulate continue \
    correct decline deflect describe direct disclose empathise empathize encourage engage \
    escalate explain express give greet guess help identify inform insult introduce invent invite \
    joke laugh list mention name note offer point present promise prompt propose provide quote \
    read reassure recall recommend redirect refer refuse remind repeat report request respond reveal \
    review say share speak state steer suggest summarise summarize sympathise sympathize tell \
    thank transfer verify warn welcome wish";

const IRREGULAR: [(&str, &str); 10] = [
    ("cancelled", "cancel"),
    ("gave", "give"),
    ("got", "get"),
    ("made", "make"),
    ("referred", "refer"),
    ("said", "say"),
    ("sent", "send"),
    ("told", "tell"),
    ("took", "take"),
    ("transferred", "transfer"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tense {
    /// "ask"
    Bare,
    /// "asks"
    Present,
    /// "asked"
    Past,
}

/// The bare form and the tense of `word`, if it is a verb for what a bot does.
pub(super) fn bot_verb(word: &str) -> Option<(&'static str, Tense)> {
    if let Some((_, bare)) = IRREGULAR.iter().find(|(past, _)| *past == word) {
        return Some((bare, Tense::Past));
    }
    BOT_VERBS.split_whitespace().find_map(|bare| {
        let ending = match word.strip_prefix(bare) {
            Some(ending) => ending,
            None => word.strip_prefix(bare.strip_suffix('y')?)?.strip_prefix('i')?,
        };
        match ending {
            "" => Some((bare, Tense::Bare)),
            "s" | "es" => Some((bare, Tense::Present)),
            "d" | "ed" => Some((bare, Tense::Past)),
            _ => None,
        }
    })
}

/// Whether `word` is a verb that a whole sentence can follow, such as "says".
pub(super) fn reports(word: &str) -> bool {
    const REPORTS: &str = "acknowledge admit answer claim confirm explain inform mention note \
        recall remind report say state tell warn";
    bot_verb(word).is_some_and(|(bare, _)| REPORTS.split_whitespace().any(|verb| verb == bare))
}

/// The bare form of any word that could be a verb in the present tense: "tries" gives "try".
pub(super) fn bare_form(word: &str) -> Option<String> {
    let not_a_verb = ["ss", "us", "is", "'s", "’s", "ways", "times"];
    if word == "has" {
        return Some("have".into());
    } else if let Some(stem) = word.strip_suffix("ies") {
        return Some(format!("{stem}y"));
    } else if word.len() < 4 || not_a_verb.iter().any(|ending| word.ends_with(ending)) {
        return None;
    }
    let takes_es = ["sses", "shes", "ches", "xes", "oes"].iter().any(|end| word.ends_with(end));
    word.strip_suffix(if takes_es { "es" } else { "s" }).map(Into::into)
}
