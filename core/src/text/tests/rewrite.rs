use crate::text::{canonical, speakable};

#[test]
fn a_caller_reads_codes_digit_by_digit() {
    for (typed, spoken) in [
        (
            "my PIN is 0245, call 415-555-0123",
            "my PIN is zero two four five, call four one five, five five five, zero one two three",
        ),
        ("my PIN is 1984", "my PIN is one nine eight four"),
        ("the card ending in 2020", "the card ending in two zero two zero"),
        ("4821", "four eight two one"),
        ("zip 94110.", "zip nine four one one zero."),
        ("order #512", "order #five one two"),
        ("It is AB123", "It is AB one two three"),
        ("(415) 555-0123", "four one five, five five five, zero one two three"),
        ("+1 415.555.0123", "plus one, four one five, five five five, zero one two three"),
        ("call 911", "call nine one one"),
    ] {
        assert_eq!(speakable(typed), spoken);
    }
}

#[test]
fn a_caller_reads_quantities_naturally() {
    for (typed, spoken) in [
        ("a table for 4 at 7 pm", "a table for four at seven PM"),
        ("at 7 p.m. tomorrow", "at seven PM tomorrow"),
        ("at 7:05, 19:30 or 8:00", "at seven oh five, seven thirty PM or eight o'clock"),
        ("born in 1984, moved in 2005", "born in nineteen eighty-four, moved in two thousand five"),
        ("on March 21, 2024", "on March twenty-first, twenty twenty-four"),
        ("on 2024-03-21", "on March twenty-first, twenty twenty-four"),
        ("on 3/21/2024", "on three twenty-one twenty twenty-four"),
        ("the 22nd or 30th", "the twenty-second or thirtieth"),
        ("$1,250.50", "one thousand two hundred fifty dollars and fifty cents"),
        ("$1 or £0.01", "one dollar or one penny"),
        ("1250 miles", "one thousand two hundred fifty miles"),
        ("send 5000", "send five thousand"),
        ("3.14 or 15%", "three point one four or fifteen percent"),
        ("it is -5°C", "it is minus five degrees Celsius"),
        ("10-15 people", "ten to fifteen people"),
        ("from 7-9 pm", "from seven to nine PM"),
        ("sizes 100, 200, 300", "sizes one hundred, two hundred, three hundred"),
        ("the 1990s", "the nineteen nineties"),
    ] {
        assert_eq!(speakable(typed), spoken);
    }
}

#[test]
fn a_caller_spells_out_abbreviations_and_addresses() {
    for (typed, spoken) in [
        ("12 Main St. in St. Louis", "twelve Main Street in Saint Louis"),
        ("I live on 5th St. Thanks.", "I live on fifth Street. Thanks."),
        ("Ask Dr. Lee on Oak Dr.", "Ask Doctor Lee on Oak Drive."),
        ("Mail jo.lee_7@example.com.", "Mail jo dot lee underscore seven at example dot com."),
        ("testing..", "testing."),
        ("Well... twenty-one, I think?", "Well... twenty-one, I think?"),
    ] {
        assert_eq!(speakable(typed), spoken);
    }
}

#[test]
fn canonical_text_has_one_form_for_each_value() {
    for (heard, written) in [
        ("Thirty six dollars at ten a.m. today", "$36 at 10:00 AM today"),
        ("It opens at ten a.m.", "It opens at 10:00 AM."),
        ("at seven thirty, or seven forty", "at 7:30, or seven forty"),
        ("The answer is forty-two.", "The answer is 42."),
        ("You entered one, two, three.", "You entered 123."),
        ("Call (415) 555-0123.", "Call 4155550123."),
        ("five dollars and five cents on May third", "$5.05 on May 3rd"),
        ("One moment, wait a second.", "One moment, wait a second."),
        ("It weighs five pounds.", "It weighs 5 pounds."),
        ("10-15 people, version 3.10", "10-15 people, version 3.10"),
        ("Die Hauptstadt ist Berlin, 柏林。", "Die Hauptstadt ist Berlin, 柏林。"),
    ] {
        assert_eq!(canonical(heard), written);
    }
}
