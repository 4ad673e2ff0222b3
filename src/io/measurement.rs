//! Telling measurements from numbers that only name or date a row.

/// How many of a table's first rows decide what its columns are.
pub const SAMPLE_ROWS: usize = 1000;

/// The names of the columns that `--table` adds.
pub const ADDED_COLUMNS: [&str; 2] = ["cluster", "cluster_probability"];

const ENDING_IN_ID: [&str; 9] =
    ["acid", "aid", "bid", "fluid", "lipid", "liquid", "paid", "solid", "unpaid"];

pub const TEXT: &str = "text";
pub const DATE: &str = "a date";

/// Why a numeric column is no measurement, judging by its name and its first values.
pub fn objection(name: &str, sample: &[f64]) -> Option<&'static str> {
    let values: Vec<f64> = sample.iter().copied().filter(|value| !value.is_nan()).collect();
    let words = words(name);
    let is = |names: &[&str]| names.contains(&words.join(" ").as_str());
    let has = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
    let whole = values.iter().all(|value| value.fract() == 0.0);
    let years = values.iter().all(|value| (1000.0..=2200.0).contains(value));
    let counts_up = values.len() >= 5 && values.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    let unique = whole && distinct(values);

    if ADDED_COLUMNS.contains(&name) {
        Some("an earlier result")
    } else if has(&["date", "datetime", "timestamp"])
        || whole && (is(&["month", "day", "weekday"]) || years && has(&["year", "yr"]))
    {
        Some(DATE)
    } else if whole && has(&["id", "uuid", "zip", "zipcode", "postcode"])
        || unique && name.to_lowercase().ends_with("id") && !has(&ENDING_IN_ID)
    {
        Some("an id")
    } else if whole && (counts_up || is(&["", "unnamed 0", "index level 0"]))
        || unique && is(&["index", "row", "rownames"])
    {
        Some("a row counter")
    } else {
        None
    }
}

fn distinct(mut values: Vec<f64>) -> bool {
    values.sort_by(f64::total_cmp);
    values.windows(2).all(|pair| pair[0] != pair[1])
}

/// The lower-case words of `snake_case`, `camelCase` or a phrase.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_alone_do_not_condemn_a_measurement() {
        let (whole, years) = ([3.0, 9.0, 3.0], [2007.0, f64::NAN, 2009.0]);
        for name in ["steps_per_day", "visits per year", "lipid", "width", "index"] {
            assert_eq!(objection(name, &whole), None, "{name}");
        }
        assert_eq!(objection("mass", &years), None);
        assert_eq!(objection("pipe ID", &[1.5, 2.5]), None);
        assert_eq!(objection("birthYear", &years), Some(DATE));
        assert_eq!(objection("CustomerID", &whole), Some("an id"));
        assert_eq!(objection("", &[0.0, 1.0, 0.0]), Some("a row counter"));
        assert_eq!(objection("amount_paid", &[7.0, 2.0, 40.0]), None);
        assert_eq!(objection("userid", &[7.0, 2.0, 40.0]), Some("an id"));
        assert_eq!(objection("n", &[4.0, 5.0, 6.0, 7.0, 8.0]), Some("a row counter"));
    }
}
