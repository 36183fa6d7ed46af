use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::{contains_spoken, mentions};
use crate::text::cardinal::{spell, spell_ordinal};
use crate::text::value::MONTHS;
use crate::text::{self, Locale, Pattern, canonical, printable, speakable, word_error_rate};

/// Fragments that the readers treat specially, to be joined at random.
const FRAGMENTS: &str = "0|1|7|12|30|415|000|2024|99999999999999999999999|one|five|twenty|\
    hundred|million|second|a|and|oh|double|point|minus|half|past|quarter|to|noon|p.m|am|o'clock|\
    st|St|Dr|th|s|March|pin|dollars|cents|per|cent|dot|com|$|€|%|°|@|é|ß|柏|\u{301}|½|５|.|.|,|:|-|-|/|\
    (|)|'| | | | | | |, |. ";

fn text() -> impl Strategy<Value = String> {
    let fragment = select(FRAGMENTS.split('|').collect::<Vec<_>>());
    proptest::collection::vec(fragment, 0..12).prop_map(|fragments| fragments.concat())
}

/// Fragments of dates, units and addresses, and of the other languages.
const MORE_FRAGMENTS: &str = "1|2|3|15|30|250|000|2025|99999999999999999999999|un|una|dos|mil|\
    millones|cero|y|media|con|de|las|menos|coma|por ciento|marzo|ein|und|halb|einhalb|Uhr|nach|\
    dritten|Milliarden|str|vingt|quatre|cent|et|h|er|euros|virgule|March|may|the|of|to|twenty|\
    fifth|oh|o|and a half|point|mg|in|St|N|dot|at|com|@|+|€|º|.|.|,|:|-|/|'|_| | | | | | | | |, |. ";

fn mixed_text() -> impl Strategy<Value = String> {
    let fragment = select(MORE_FRAGMENTS.split('|').collect::<Vec<_>>());
    let spaced = (fragment, select(vec!["", " "])).prop_map(|(word, gap)| format!("{word}{gap}"));
    proptest::collection::vec(spaced, 0..8).prop_map(|fragments| fragments.concat())
}

/// From few enough that two are often equal, or differ in one part.
fn date() -> impl Strategy<Value = (u64, usize, u64)> {
    (select(vec![1_985, 2_020]), select(vec![1, 5, 11]), select(vec![1, 5, 11, 20, 21]))
}

fn count() -> impl Strategy<Value = u64> {
    (0..15_u32, any::<u64>()).prop_map(|(digits, bits)| bits % 10_u64.pow(digits + 1))
}

fn typed_value() -> impl Strategy<Value = String> {
    prop_oneof![
        "[0-9]{1,12}",
        "[0-9]{3}-[0-9]{3}-[0-9]{4}",
        "[1-9][0-9]{0,2}(,[0-9]{3}){0,2}(\\.[0-9]{1,3})?%?",
        "[$€£](0|[1-9][0-9]{0,4})(\\.[0-9]{2})?",
        "([1-9]|1[0-2])(:[0-5][0-9])? ?(am|PM|p\\.m\\.)",
        "([01][0-9]|2[0-3]):[0-5][0-9]",
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_number_in_words_is_its_digits_and_no_other(number in count(), other in count()) {
        prop_assert!(contains_spoken(&spell(number), &number.to_string()));
        prop_assert_eq!(contains_spoken(&spell(number), &other.to_string()), number == other);
        let ordinal = format!("{number}th");
        prop_assert!(contains_spoken(&spell_ordinal(number), &ordinal));
    }

    #[test]
    fn what_the_caller_says_keeps_its_value(typed in typed_value()) {
        let spoken = speakable(&typed);
        prop_assert!(contains_spoken(&spoken, &typed), "{}", spoken);
        prop_assert!(contains_spoken(&canonical(&typed), &typed), "{}", canonical(&typed));
    }

    #[test]
    fn any_text_holds_itself_and_leaves_no_digit_to_the_voice(text in text()) {
        prop_assert!(contains_spoken(&text, &text) && mentions(&text, &text));
        prop_assert_eq!(word_error_rate(&text, &text), 0.0);
        prop_assert_eq!(canonical(&text).is_empty(), text.is_empty());
        let spoken = speakable(&text);
        prop_assert!(!spoken.contains(|c: char| c.is_ascii_digit()), "{}", spoken);
    }

    #[test]
    fn a_value_is_found_in_any_sentence_case_and_spacing(
        typed in typed_value(),
        before in select(vec!["", "It is ", "Well, ", "Thanks. We have "]),
        after in select(vec!["", ".", ", I think.", "? Yes!", " today"]),
        space in select(vec![" ", "  ", "\n", "\u{a0}"]),
        shouts in any::<bool>(),
    ) {
        for form in [speakable(&typed), typed.clone()] {
            let heard = format!("{before}{form}{after}").replace(' ', space);
            let heard = if shouts { heard.to_uppercase() } else { heard };
            prop_assert!(contains_spoken(&heard, &typed), "{:?}", heard);
        }
    }

    #[test]
    fn a_code_is_found_however_it_is_grouped_and_no_other_is(
        code in "[0-9]{4,10}",
        gaps in prop::collection::vec(select(vec!["", "", " ", "-"]), 10),
        place in any::<prop::sample::Index>(),
        change in 1..10_u8,
    ) {
        let grouped = code.chars().zip(gaps).map(|(digit, gap)| format!("{digit}{gap}"));
        let digits = code.bytes().map(|digit| spell(u64::from(digit - b'0')));
        let mut other = code.clone().into_bytes();
        let digit = place.get_mut(&mut other);
        *digit = b'0' + (*digit - b'0' + change) % 10;
        for heard in [String::from_iter(grouped), Vec::from_iter(digits).join(" ")] {
            prop_assert!(contains_spoken(&heard, &code), "{}", heard);
            prop_assert!(!contains_spoken(&heard, str::from_utf8(&other).unwrap()), "{}", heard);
        }
        let one_by_one = Vec::from_iter(code.chars().map(String::from)).join(", ");
        for part in [&code[1..], &code[..code.len() - 1]] {
            prop_assert!(!contains_spoken(&one_by_one, part) && mentions(&one_by_one, part));
        }
    }

    #[test]
    fn a_price_or_a_time_is_no_other(
        cents in [1..300_u32, 1..300_u32],
        minutes in [0..288_u32, 0..288_u32],
    ) {
        let prices = cents.map(|cents| format!("${}.{:02}", cents / 20, cents % 20 * 5));
        let times = minutes.map(|fives| {
            let (hour, minute) = (fives / 12, fives % 12 * 5);
            format!("{}:{minute:02} {}", (hour + 11) % 12 + 1, if hour < 12 { "am" } else { "pm" })
        });
        for [said, wanted] in [prices, times] {
            for heard in [speakable(&said), said.clone()] {
                prop_assert_eq!(contains_spoken(&heard, &wanted), said == wanted, "{}", heard);
            }
        }
    }

    #[test]
    fn what_is_found_or_written_is_mentioned(before in text(), part in text(), after in text()) {
        let whole = format!("{before} {part} {after}");
        prop_assert!(mentions(&whole, &part));
        prop_assert!(mentions(&before, &part) || !contains_spoken(&before, &part));
    }

        #[test]
    fn any_text_holds_itself_in_any_language(
        language in select(vec!["en-GB", "es", "de", "fr", "it"]),
        parts in [mixed_text(), mixed_text()],
    ) {
        let (locale, [text, other]) = (Locale::of(Some(language)), parts);
        prop_assert!(text::contains_spoken(&text, &text, locale));
        let both = format!("{other} {text}");
prop_assert!(text::mentions(&both, &text, locale));
        let is_found = text::contains_spoken(&text, &other, locale);
        prop_assert!(text::mentions(&text, &other, locale) || !is_found);
    }

    #[test]
    fn a_date_is_itself_in_any_form_and_no_other(
        dates in [date(), date()],
        forms in [0..5_usize, 0..5_usize],
    ) {
        let [said, wanted] = [0, 1].map(|index| {
            let (year, month, day) = dates[index];
            let name = MONTHS[month - 1];
            match forms[index] {
                0 => format!("{year}-{month:02}-{day:02}"),
                1 => format!("{month}/{day}/{year}"),
                2 => format!("{name} {day}, {year}"),
                3 => format!("the {} of {name}, {}", spell_ordinal(day), spell(year)),
                _ => speakable(&format!("{year}-{month:02}-{day:02}")),
            }
        });
        let heard = format!("It is on {said}, I think.");
        prop_assert_eq!(contains_spoken(&heard, &wanted), dates[0] == dates[1], "{}", heard);
        prop_assert_eq!(mentions(&heard, &wanted), dates[0] == dates[1], "{}", heard);
    }

    #[test]
    fn printable_text_has_no_control_characters(text in ".*\n?\\PC*") {
        prop_assert!(!printable(&text).contains(char::is_control));
    }

    #[test]
    fn any_pattern_is_compiled_or_explained(pattern in r"[ab01é\\()\[\]{}?*+|^$.,:<>=!#Pix-]{0,8}") {
        match Pattern::new(&pattern) {
            Ok(pattern) => prop_assert!(pattern.is_match("ab01é").is_ok()),
            Err(message) => prop_assert!(!message.is_empty()),
        }
    }
}
