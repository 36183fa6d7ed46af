//! A histogram in lines of text.

const MOST_BINS: f64 = 12.0;
const LONGEST_BAR: usize = 40;

/// A line for each bin of `values`, which are milliseconds in rising order.
pub(super) fn histogram(values: &[f64]) -> Vec<String> {
    let (answered, unanswered) = values.split_at(values.partition_point(|ms| ms.is_finite()));
    let mut rows = Vec::new();
    if let (Some(lowest), Some(highest)) = (answered.first(), answered.last()) {
        let bins = ((answered.len() as f64).sqrt().ceil() + 2.0).min(MOST_BINS);
        let width = round_width((highest - lowest) / (bins - 1.0));
        let bin = |ms: f64| (ms / width).floor() as i64;
        rows.extend((bin(*lowest)..=bin(*highest)).map(|place| {
            let from = place as f64 * width;
            let count = answered.iter().filter(|&&ms| bin(ms) == place).count();
            (format!("{from} to {} ms", from + width), count)
        }));
    }
    if !unanswered.is_empty() {
        rows.push(("no reply".into(), unanswered.len()));
    }
    let most = rows.iter().map(|row| row.1).max().unwrap_or(1);
    let line = |(label, count): (String, usize)| {
        let bar = "█".repeat((count * LONGEST_BAR).div_ceil(most));
        format!("{label:>20} {count:>6}  {bar}").trim_end().to_owned()
    };
    rows.into_iter().map(line).collect()
}

/// The first of 1, 2, 5, 10, 20 and so on that reaches `least`.
pub(crate) fn round_width(least: f64) -> f64 {
    let widths = (0..).flat_map(|power| [1.0, 2.0, 5.0].map(|step| step * 10f64.powi(power)));
    widths.into_iter().find(|&width| width >= least).unwrap_or(least)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_is_in_one_row_and_none_is_too_few_to_see() {
        let values = [vec![799.9; 80], vec![800.0, 815.0, f64::INFINITY]].concat();
        let rows = histogram(&values);
        assert_eq!(rows[0], format!("       798 to 800 ms     80  {}", "█".repeat(40)));
        assert_eq!(rows[1], "       800 to 802 ms      1  █");
        assert_eq!(rows[2], "       802 to 804 ms      0");
        assert_eq!(rows[8..], ["       814 to 816 ms      1  █", "            no reply      1  █"]);
        assert_eq!((histogram(&[500.0]).len(), histogram(&[]).len()), (1, 0));
    }
}
