//! `matrix:` and `tags:`.

use super::*;

const ASK: &str = "turns: [{user: 'Weather in {{city}}?', expect: [{event: response}]}]";

/// Each scenario's name, and its first words.
fn said(scenarios: Vec<Scenario>) -> Vec<String> {
    let line =
        |it: &Scenario| format!("{}: {}", it.name, turns(it)[0].input.as_ref().unwrap().text());
    scenarios.iter().map(line).collect()
}

fn from_sheet(csv: &str) -> Result<Vec<Scenario>, LoadError> {
    let yaml = "name: '{{n}}'\nmatrix: rows.csv\nturns: [{user: '{{home city}}', expect: [{event: response}]}]";
    Folder::with(&[("a.yaml", yaml), ("rows.csv", csv)]).load("a.yaml")
}

#[test]
fn each_combination_is_a_scenario_and_a_value_is_never_yaml() {
    let yaml = format!(
        "name: a\ntags: '{{{{n}}}}'\nmatrix: {{city: [no, '\"}}], x: {{{{n}}}} #'], n: [1, 2]}}\n{ASK}"
    );
    let all = said(load(&yaml).unwrap());
    assert_eq!(all[..2], ["a[city=no, n=1]: Weather in no?", "a[city=no, n=2]: Weather in no?"]);
    assert!(all.len() == 4 && all[3].ends_with(": Weather in \"}], x: {{n}} #?"), "{all:?}");
    assert_eq!(said(load(&format!("name: a\n{ASK}")).unwrap()), ["a: Weather in {{city}}?"]);
}

#[test]
fn a_name_that_stands_alone_takes_a_number_or_a_block() {
    let yaml = "name: a\nuser: {modality: audio}\njudge: {modality: audio}\nline: '{{line}}'\ntags: all\n\
                matrix: [{line: ~, ms: 800}, {line: {preset: phone}, ms: 900}]\n\
                scenarios:\n- {name: b, tags: [own], turns: [{user: Hi}], budgets: {voice_to_voice_ms: '{{ms}}'}}";
    let [clean, phone] = &load(yaml).unwrap()[..] else { panic!() };
    assert_eq!((clean.line.is_some(), phone.line.is_some()), (false, true));
    assert_eq!(phone.budgets[0].limit.as_millis(), 900);
    assert_eq!(phone.name, "a/b[line=preset:phone, ms=900]");
    assert_eq!((&*clean.variables["line"], clean.tags.join(" ")), ("none", "all own".into()));
}

#[test]
fn faulty_matrices() {
    let wide = Vec::from_iter((0..200).map(|n| n.to_string())).join(", ");
    for (matrix, words) in [
        ("{citty: [Oslo]}", "did you mean `citty`"),
        ("{city: []}", "lacks values"),
        ("[Oslo, Bern]", "a list of rows"),
        ("{city: Oslo, line: [a, b]}", "nothing uses `line`"),
        ("{city: [[Oslo]]}", "not text in every row"),
        ("absent.csv", "cannot read `absent.csv`"),
        (&format!("{{city: [{wide}], n: [{wide}]}}\ntags: '{{{{n}}}}'"), "over 10000 scenarios"),
    ] {
        assert_refused(load(&format!("name: a\nmatrix: {matrix}\n{ASK}")), &[words]);
    }
}

#[test]
fn a_sheet_reads_the_same_however_it_was_saved() {
    for csv in [
        "n,home city\n1,\"Washington, DC\"\n007,Zürich\n",
        "\u{feff}N;Home_City;;\r\n1;Washington, DC;;\r\n;;;\r\n007; Zürich ;;\r\n",
        "sep=\t\nCities to try\n\nnote\tn\tHome City\n\t1\tWashington, DC\nx\t007\tZürich",
    ] {
        assert_eq!(said(from_sheet(csv).unwrap()), ["1: Washington, DC", "007: Zürich"], "{csv}");
    }
}

#[test]
fn a_sheet_that_may_be_misread_is_refused_at_its_line() {
    for (rows, words) in [
        ("1,Washington, DC", "more cells than the header"),
        ("Total", "has no `home city`"),
        ("1,\"Oslo\n2,Bern", "never closed"),
    ] {
        assert_refused(
            from_sheet(&format!("n,home city\n0,Rome\n\n{rows}")),
            &["rows.csv:4", words],
        );
    }
    assert_refused(from_sheet("n,town\n1,Rome"), &["no header with all of `home city`, `n`"]);
}

#[test]
fn long_values_keep_their_names_when_the_rows_are_sorted() {
    let names = |[one, two]: [u8; 2]| {
        let rows = format!(
            "[the town that lies at the end of road {one}, the town that lies at the end of road {two}]"
        );
        said(load(&format!("name: a\nmatrix: {{city: {rows}}}\n{ASK}")).unwrap())
    };
    assert_eq!(names([1, 2])[0], names([2, 1])[1]);
}
