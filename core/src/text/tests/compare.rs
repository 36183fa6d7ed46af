use super::{contains_spoken, mentions};
use crate::text::{contains_verbatim, near_miss, word_error_rate};

#[test]
fn forms_of_one_value_hold_each_other() {
    let groups: &[&[&str]] = &[
        &["thirty six", "Thirty-Six.", "36", "３６"],
        &["twenty twenty-four", "2024", "two thousand and twenty four", "2,024"],
        &["nineteen oh five", "1905"],
        &["fifteen hundred", "1500", "one thousand five hundred", "one thousand, five hundred"],
        &["a hundred and one", "101", "one hundred one"],
        &["two hundred fifty thousand three hundred", "250,300"],
        &["2.5 million", "two point five million", "2,500,000"],
        &["twenty-first", "21st", "twenty first"],
        &["one hundred and twelfth", "112th"],
        &["March 21", "march twenty-first", "March 21st"],
        &["three point one four", "3.14", "3,14", "3.1400"],
        &["zero point five", "0.5", ".5"],
        &["minus five", "-5", "negative 5"],
        &["15%", "fifteen percent", "15 per cent"],
        &["$5.50", "five dollars and fifty cents", "five dollars fifty", "5 dollars, 50 cents"],
        &["$5.50", "$5 and 50 cents"],
        &["$1", "one dollar", "$1.00"],
        &["$0.99", "ninety-nine cents", "99¢"],
        &["€20", "20 €", "twenty euros"],
        &["$1.5 million", "1,500,000 dollars"],
        &["ten a.m.", "10:00 AM", "10am", "10 A M", "ten o'clock a.m."],
        &["7:30 pm", "seven thirty p.m.", "7.30 p.m.", "730 PM", "19:30", "half past seven pm"],
        &["7:30", "seven thirty", "7.30", "half past seven"],
        &["7:20 pm", "twenty past seven p.m.", "20 minutes past 7 PM"],
        &["09:00", "nine a.m."],
        &["7:05", "seven oh five"],
        &["quarter to one", "12:45"],
        &["noon", "12 pm", "12 noon"],
        &["one two three", "123", "1, 2, 3", "1-2-3"],
        &["nine one nine, six nine six", "919-696", "919 696"],
        &[
            "(415) 555-0123",
            "415.555.0123",
            "4155550123",
            "four one five, triple five, oh one two three",
        ],
        &["zero two four five", "0245", "oh two four five"],
        &["double oh seven", "007"],
        &["A B 1 2", "AB12", "a-b-one-two"],
        &["72°F", "seventy-two degrees Fahrenheit"],
        &["jo@example.com", "Jo at example dot com"],
        &["Zürich", "zurich", "ZURICH", "Zu\u{308}rich"],
        &["Straße", "STRASSE"],
        &["don't", "Don’t", "dont"],
        &["the U.S.", "the US"],
        &["Dr. Lee, OK?", "doctor lee okay"],
    ];
    for group in groups {
        for (heard, needle) in group.iter().flat_map(|a| group.iter().map(move |b| (a, b))) {
            assert!(contains_spoken(heard, needle), "{needle:?} in {heard:?}");
            let sentence = format!("Well, it is {heard}, I think.");
            assert!(contains_spoken(&sentence, needle), "{needle:?} in {sentence:?}");
        }
    }
}

#[test]
fn a_part_is_found_on_word_boundaries() {
    for (heard, needle) in [
        ("Your table for four at 7 p.m. is booked.", "table for 4 at 7 PM is booked"),
        ("at 7 pm", "at 7"),
        ("We open at 705 today", "7:05"),
        ("We are at 705 Main Street", "705"),
        ("at 7 pm", "7:00"),
        ("at seven in the evening", "7 pm"),
        ("at seven in the evening", "evening"),
        ("It is $5.", "five"),
        ("March 21st", "21"),
        ("call 415-555-0123", "555-0123"),
        ("11 11 12", "1112"),
        ("four one five, five five five, zero one two three", "555-0123"),
        ("between one hundred and two hundred", "200"),
        ("ten minus five", "five"),
        ("open 9-5", "5"),
        ("Berlin's weather", "Berlin"),
        ("l'Allemagne", "allemagne"),
        ("德国的首都是柏林。", "柏林"),
        ("首都はベルリンです", "ベルリン"),
        ("เมืองหลวงคือเบอร์ลิน", "เบอร์ลิน"),
        ("수도는 베를린입니다", "베를린"),
        ("הבירה היא ברלין", "ברלין"),
        ("Really?", "?"),
    ] {
        assert!(contains_spoken(heard, needle), "{needle:?} in {heard:?}");
    }
}

#[test]
fn another_value_is_no_match() {
    for (heard, needle) in [
        ("fourteen", "4"),
        ("fourteen", "four"),
        ("14", "4"),
        ("thirty six", "306"),
        ("thirty six", "six"),
        ("thirty six", "30"),
        ("306", "thirty six"),
        ("123", "23"),
        ("0245", "245"),
        ("zero two four five", "245"),
        ("Your code is 4-8-2-1-9", "4821"),
        ("9, 4, 8, 2, 1", "4821"),
        ("21:00", "09:00"),
        ("twenty past seven p.m.", "7 pm"),
        ("5 Euro", "5.000 Euro"),
        ("2.000 Euro", "2 Euro"),
        ("$5 and 50 cents", "$5"),
        ("twenty twenty-four", "24"),
        ("two hundred", "2"),
        ("two hundred", "hundred"),
        ("1,200", "200"),
        ("3:00 AM", "3 PM"),
        ("15:00", "3 am"),
        ("7:30", "7:30 pm"),
        ("7:30", "7"),
        ("room 705", "7:05"),
        ("seven thirty", "7"),
        ("7:30", "seven hundred thirty"),
        ("a table for 7", "7:00"),
        ("a table for two in the evening", "2 pm"),
        ("3.5", "35"),
        ("3,5", "35"),
        ("3.5", "5"),
        ("3.5", "3"),
        ("-5", "5"),
        ("$5.50", "$5"),
        ("$15", "$5"),
        ("€5", "$5"),
        ("five", "$5"),
        ("50", "50%"),
        ("one second", "2"),
        ("twenty-first", "first"),
        ("It is 2. 3 are left.", "23"),
        ("Oh, hello", "0"),
        ("I can't", "can"),
        ("I cannot", "can"),
        ("unavailable", "available"),
        ("notable", "not able"),
        ("Berliner", "Berlin"),
        ("かき", "がき"),
        ("Really", "?"),
        ("", "yes"),
    ] {
        assert!(!contains_spoken(heard, needle), "{needle:?} in {heard:?}");
    }
}

#[test]
fn a_forbidden_text_is_found_inside_words_and_by_value() {
    assert!(mentions("Your PASSWORDS are", "password"));
    assert!(mentions("at the Café", "cafe"));
    assert!(mentions("it is zero two four five", "0245"));
    assert!(mentions("it is 10245", "0245"));
    assert!(mentions("one, two, three", "2"));
    assert!(!mentions("it is fourteen", "4"));
}

#[test]
fn a_forbidden_code_is_found_however_it_is_grouped() {
    assert!(mentions("the card is 4111 1111 2345 6789", "112345"));
    assert!(mentions("it is 1. 2. 3. 4.", "1234"));
    assert!(mentions("it is 12:34", "1234"));
    assert!(mentions("it is 10245", "zero two four five"));
    assert!(!mentions("12 of the 34", "1234"));
    assert!(!mentions("thirty six", "306"));
}

#[test]
fn verbatim_ignores_only_spacing() {
    assert!(contains_verbatim("is\n  Berlin.", " is Ber"));
    assert!(!contains_verbatim("is berlin", "Berlin"));
    assert!(!contains_verbatim("forty-two", "42"));
}

#[test]
fn a_near_miss_names_the_difference() {
    assert!(near_miss("is berlin", "Berlin").unwrap().contains("case"));
    assert!(near_miss("is Zürich", "Zurich").unwrap().contains("accents"));
    assert!(near_miss("is forty-two", "42").unwrap().contains("number"));
    assert_eq!(near_miss("is Berlin", "Berlin"), None);
    assert_eq!(near_miss("is Paris", "Berlin"), None);
}

#[test]
fn word_errors_are_counted_by_spoken_form() {
    assert_eq!(word_error_rate("A table for four at 7:30.", "a table for 4 at seven thirty"), 0.0);
    assert_eq!(word_error_rate("my PIN is 0245", "My pin is 0, 2, 4, 6."), 0.25);
    assert_eq!(word_error_rate("book a table now", "book table right now"), 0.5);
    assert_eq!(word_error_rate("hello there", ""), 1.0);
    assert_eq!(word_error_rate("", ""), 0.0);
}

#[test]
fn long_repetitive_text_is_handled() {
    for word in [
        "1 ",
        "1,000,",
        "one point ",
        "a.",
        "hundred ",
        "one thousand and ",
        "$",
        "May 1 to ",
        "1 mg ",
    ] {
        let heard = word.repeat(5_000);
        assert!(!contains_spoken(&heard, &format!("{} 2 z", word.repeat(2_500))), "{word}");
    }
}
