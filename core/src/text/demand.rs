//! Tells a criterion that stays met from one that more words could break.
//!
//! A wrong yes can pass a bad bot, and a wrong no only costs a wait. So a criterion must fit a
//! narrow English grammar, and all else is a no: each clause has a verb of achievement, as in "the
//! bot should ask for the date", and no word in it limits what else is said, or how.

/// What may stand before a clause's verb.
const OPENERS: &str = "the bot agent assistant response reply it should must will has also";
/// Verbs of things that stay done once they are done.
const ACHIEVEMENTS: &str = "acknowledge announce answer apologise apologize ask confirm \
    congratulate describe explain give greet identify include indicate inform introduce invite list \
    mention name offer present provide quote read recall recommend remind report request say share \
    state suggest summarise summarize tell thank welcome";
const IRREGULAR_ACHIEVEMENTS: &str = "gave given said told identifies identified";
const CONJUNCTIONS: &str = ", and or";
/// What opens a further object, as in "gives the date and the time".
const DETERMINERS: &str = "a an the their its his her";
const FURTHER_QUESTIONS: &str = "that whether how what which who why where";
/// Further objects that come with no determiner, as in "asks for the name and address".
const BARE_OBJECTS: &str = "name address date time price email number size type temperature";
const COPULAS: &str = "is are was were";
/// After these, "in" tells a place. After others it may tell a manner, as in "answers in verse".
const BEFORE_PLACE: &str = "is are was were located weather temperature conditions";

/// Words that make a criterion about more than one thing said.
const LIMITS: [&str; 7] = [
    // Negation.
    "no not non never none nothing nobody nowhere neither nor cannot without dont doesnt didnt \
     isnt wont cant shouldnt zero avoid avoids avoiding omit omits omitting refrain refrains free",
    // Exclusion and comparison.
    "only just sole alone single except excluding but rather instead than else other others \
     besides beyond apart aside outside within same all every each any anything everything always \
     exact most least more less fewer maximum max minimum limit limited under over up once twice \
     again whole entire own",
    // Order and condition.
    "before after first last then until till while when whenever if unless provided assuming \
     where though although however yet still prior end ends final throughout during may might \
     either otherwise so since because",
    // Length.
    "word words sentence sentences line lines paragraph paragraphs characters seconds brief short \
     shorter long concise terse succinct quick simple plain",
    // Language.
    "language english spanish french german italian portuguese dutch russian polish turkish \
     arabic hindi chinese mandarin japanese korean",
    // Manner, and words for the reply as a whole.
    "with using by via like as tone manner style voice way format formatted fashion persona \
     character topic answer answers response responses reply replies information advice well",
    // Qualities.
    "polite kind warm calm gentle nice rude formal informal casual professional neutral positive \
     upbeat sincere empathetic sympathetic enthusiastic honest true accurate correct right wrong \
     valid relevant appropriate suitable safe clean clear consistent natural good proper direct \
     straight real factual unbiased",
];
/// Endings of adverbs, and of adjectives of manner.
const MANNER_ENDINGS: [&str; 5] = ["ly", "ful", "less", "ous", "n't"];
const NOT_MANNERS: &str = "july italy family";
const COUNTS: &str = "one two three four five six seven eight nine ten both couple few pair";

/// Whether no further words of the bot's could make `criterion` unmet once it is met.
pub fn is_plain_demand(criterion: &str) -> bool {
    let criterion = criterion.trim().trim_end_matches('.').replace('’', "'");
    let is_plain =
        |it: char| it.is_alphanumeric() || it.is_whitespace() || ".,;:'-$€£%".contains(it);
    let spaced = criterion.to_lowercase().replace(", ", " , ").replace('-', " ");
    let mut sentences = spaced.split([';', '\n']).flat_map(|part| part.split(". "));
    // A colon belongs in a time. Before a space, it opens a list or a rule.
    criterion.chars().all(is_plain) && !criterion.contains(": ") && sentences.all(is_plain_sentence)
}

fn is_plain_sentence(sentence: &str) -> bool {
    let words: Vec<_> = sentence.split_whitespace().collect();
    let mut clauses = words.split(|word| is_in(CONJUNCTIONS, word)).filter(|it| !it.is_empty());
    clauses.next().is_some_and(is_achievement)
        && clauses.all(|clause| is_achievement(clause) || is_further_object(clause))
}

fn is_achievement(clause: &[&str]) -> bool {
    let openers = clause.iter().take_while(|word| is_in(OPENERS, word)).count();
    let [verb, object @ ..] = &clause[openers..] else { return false };
    // In "the answer is short" and "the list has no prices", the word is a noun.
    let is_noun = clause[..openers].last() == Some(&"the");
    let stems = ["", "s", "d", "ed"].map(|ending| verb.strip_suffix(ending));
    let achieves = is_in(IRREGULAR_ACHIEVEMENTS, verb)
        || stems.into_iter().flatten().any(|stem| is_in(ACHIEVEMENTS, stem));
    achieves && !is_noun && is_plain_object(object)
}

fn is_further_object(words: &[&str]) -> bool {
    // A longer one may be a clause of its own: "and the caller stays happy".
    let is_short = words.len() <= 3 && !words.iter().any(|word| is_in(COPULAS, word));
    let is_object = is_in(FURTHER_QUESTIONS, words[0])
        || is_in(DETERMINERS, words[0]) && is_short && !is_in(OPENERS, words.get(1).unwrap_or(&""))
        || matches!(words, [only] if is_in(BARE_OBJECTS, only));
    is_object && is_plain_object(words)
}

fn is_plain_object(words: &[&str]) -> bool {
    words.iter().enumerate().all(|(index, &word)| {
        let previous = index.checked_sub(1).map_or("", |index| words[index]);
        let tells_manner = word == "in" && !is_in(BEFORE_PLACE, previous)
            || MANNER_ENDINGS.iter().any(|it| word.ends_with(it)) && !is_in(NOT_MANNERS, word);
        // "Offers two times" is broken by a third, but "says it is 75 degrees" is not.
        let is_count = (is_in(COUNTS, word) || word.len() <= 2 && word.parse::<u8>().is_ok())
            && index + 1 < words.len()
            && !is_in("is are was were at on for costs", previous);
        !tells_manner && !is_count && !LIMITS.iter().any(|limits| is_in(limits, word))
    })
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
