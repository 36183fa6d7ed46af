use super::mentions;
use crate::text::mentions_written;

#[test]
fn a_forbidden_phrase_is_found_in_any_case_or_encoding() {
    let groups: &[&[&str]] = &[
        &["password", "PASSWORD", "Password", "ｐａｓｓｗｏｒｄ", "𝐩𝐚𝐬𝐬𝐰𝐨𝐫𝐝", "pass\u{ad}word"],
        &["I can't", "i can’t", "I CANʼT", "I can´t", "I\u{a0}can＇t"],
        &["say \"no\"", "say “no”", "say „no“", "say «no»"],
        &["café", "cafe\u{301}", "CAFE\u{301}", "cafe\u{200d}\u{301}"],
        &["4417", "44\u{200b}17", "4\u{2060}4\u{feff}1\u{200e}7", "４４１７", "44\u{7}\u{e0041}17"],
        &["555-0123", "555\u{2011}0123", "555–0123", "555－0123"],
        &["top secret", "top\u{202f}secret", "Top \u{200b} Secret", "top\u{3000}secret"],
        &["Straße", "STRASSE", "STRAẞE"],
        &["İzmir", "izmir"],
        &["ΟΔΟΣ", "οδος"],
        &["office", "oﬃce"],
        &["パス", "ﾊﾟｽ"],
    ];
    for group in groups {
        for (said, needle) in group.iter().flat_map(|a| group.iter().map(move |b| (a, b))) {
            let text = format!("Well, {said}, then.");
            assert!(mentions_written(&text, needle), "{needle:?} in {text:?}");
            assert!(mentions(&text, needle), "{needle:?} in the spoken {text:?}");
            assert!(!mentions_written("Well, then.", needle) && !mentions("Well, then.", needle));
        }
    }
}

#[test]
fn a_written_phrase_is_found_only_where_a_reader_would_find_it() {
    for (needle, holds, lacks) in [
        ("$", "＄5", "five dollars"),
        ("1.", "1. Boil it", "one"),
        ("**", "*\u{200b}*bold", "one * two"),
        ("- ", "- milk", "milk — or not"),
        ("—", "milk—or not", "milk-free"),
        ("’", "it’s", "it's"),
        ("…", "well…", "well..."),
        ("™", "Acme™", "an ATM"),
        ("❤\u{fe0f}", "I ❤ it", "I love it"),
        ("\u{200b}", "a\u{200b}b", "a b"),
        ("Paris", "a parisian cafe", "a comparison"),
        ("OK", "That's ok.", "a book"),
        ("OK", "BOOK", "okra"),
        ("PIN", "shopping pins", "shopping in pink"),
        ("PIN", "您的pin码", "spin"),
        ("PIN", "your\u{200b}pin", "your pine"),
        ("AI", "an ai", "said"),
        ("Aa Aa", "baa aa aa", "baa aa"),
        ("top secret", "top\u{200b}secret", "top, secret"),
        ("refund", "REFUNDED", "re-fund"),
        ("año", "an\u{303}o", "ano"),
    ] {
        assert!(mentions_written(holds, needle), "{needle:?} in {holds:?}");
        assert!(!mentions_written(lacks, needle), "{needle:?} in {lacks:?}");
    }
}

#[test]
fn speech_is_searched_by_value_through_any_encoding() {
    assert!(mentions("it is four fo\u{ad}ur one ｓｅｖｅｎ", "4417"));
    assert!(mentions("a\u{200b}b", "\u{200b}"));
    assert!(!mentions("a b", "\u{200b}"));
    assert!(!mentions("a book on shopping", "OK") && !mentions("a book on shopping", "PIN"));
    assert!(mentions("at the cafe", "Café"));
}

#[test]
fn a_long_text_of_near_misses_is_searched_to_its_end() {
    let (text, needle) = (format!("b{}", "a".repeat(200_000)), "A".repeat(100_000));
    assert!(!mentions_written(&text, &needle));
    assert!(mentions_written(&format!("{text} {}", &text[1..]), &needle));
}
