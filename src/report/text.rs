//! Numbers, names and colours as the page shows them.

const LONGEST_NAME: usize = 48;

/// `value`, with the digits needed to see a change of `step`.
pub fn rounded(value: f64, step: f64) -> String {
    let step = step.max(value.abs() * 1e-14);
    // The nudge keeps a step of 0.099999… from costing a digit.
    let last_place = (step * 1.001).log10().floor();
    if value.abs() <= 10_f64.powf(last_place) / 2.0 {
        return "0".into();
    }
    let digits = if (-5.0..5.0).contains(&last_place) {
        format!("{value:.*}", -last_place as usize)
    } else {
        format!("{value:.*e}", (value.abs().log10().floor() - last_place) as usize)
    };
    digits.replace('-', "−")
}

/// A share to about three digits, however small.
pub fn percent(share: f64) -> String {
    rounded(100.0 * share, share.min(0.1)) + "%"
}

/// "1 row" or "1,200 rows".
pub fn count(number: &usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if *number == 1 { "" } else { "s" })
}

pub fn grouped(number: &usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(&thousands), number % 1000),
    }
}

pub fn shortened(name: &str) -> String {
    match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.into(),
    }
}

/// Steps of the golden angle keep any run of hues well apart.
pub fn colour(index: &usize) -> String {
    let hue = (212.0 + 137.508 * *index as f64) % 360.0;
    // Yellows and greens look lighter than other hues.
    let lightness = [52, 42, 60][index % 3] - if (45.0..190.0).contains(&hue) { 14 } else { 0 };
    format!("hsl({hue:.0},62%,{lightness}%)")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_show_the_digits_that_matter() {
        assert_eq!(rounded(-1.2345, 0.05), "−1.23");
        assert_eq!(rounded(1_700_000_123.4, 10.0), "1700000123");
        assert_eq!(rounded(2.54e-9, 1e-10), "2.5e−9");
        assert_eq!([rounded(-0.04, 0.1), rounded(0.0, 0.0)], ["0", "0"]);
        assert_eq!([percent(0.3333), percent(0.000_17)], ["33.3%", "0.0170%"]);
        assert_eq!([count(&1, "row"), count(&1_002_030, "row")], ["1 row", "1,002,030 rows"]);
    }
}
