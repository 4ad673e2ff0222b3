//! `report.html`: one self-contained page, whose size and cost hardly depend on the data's.

mod chart;
mod clusters;
mod posterior;
mod projection;
mod scatter;
mod text;

use askama::Template;

use crate::data::Data;
use crate::fit::Fit;
use crate::settings::Likelihood;
use crate::summary::{Diagnostic, Summary};

/// The worst diagnostics are the ones worth reading.
const MOST_DIAGNOSTICS: usize = 12;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    summary: &'a Summary,
    family: Likelihood,
    scatter: Option<scatter::Scatter>,
    clusters: Vec<clusters::Row>,
    number_of_clusters: chart::Chart,
    traces: Vec<(&'static str, chart::Chart)>,
    chains: Vec<usize>,
    diagnostics: Vec<&'a Diagnostic>,
}

/// An HTML page that shows `fit`, which was made from `data`: the clusters, what sets each apart,
/// and whether the chains converged. It needs no script and no other file.
pub fn report(fit: &Fit, data: &Data) -> String {
    let mut diagnostics: Vec<_> = fit.summary.diagnostics.iter().collect();
    diagnostics.sort_by(|a, b| {
        let r_hat = |diagnostic: &Diagnostic| diagnostic.r_hat.unwrap_or(0.0);
        b.decisive.cmp(&a.decisive).then(r_hat(b).total_cmp(&r_hat(a)))
    });
    diagnostics.truncate(MOST_DIAGNOSTICS);
    let chains: Vec<_> = fit.trace.chunk_by(|a, b| a.chain == b.chain).collect();
    let page = Page {
        summary: &fit.summary,
        family: fit.model.family,
        scatter: scatter::scatter(fit, data),
        clusters: clusters::rows(fit),
        number_of_clusters: posterior::number_of_clusters(&fit.summary),
        traces: posterior::traces(&chains),
        chains: chains.iter().map(|draws| draws[0].chain).collect(),
        diagnostics,
    };
    page.render().expect("writing to a string cannot fail")
}
