//! Setting a capture on the host's clock, by the times at which `hw-bridge` got its bytes.

use crate::fit::{FitBound, fit};
use crate::{ClockAligner, Method, Placement};
use ctf_open::{ArrivalRow, arrivals_of};
use ctf_read::Cycles;
use std::collections::BTreeMap;

impl ClockAligner {
    pub(crate) async fn anchor_all(&mut self) {
        let (mut by_trace, mistakes) = arrivals_of(&self.port, &self.result.set).await;
        self.result.warnings.extend(mistakes);
        for domain in 0..self.domains.len() {
            let own = self.domains[domain].traces.iter().filter_map(|trace| by_trace.remove(trace));
            let rows: Vec<_> = own.flatten().collect();
            self.anchor(domain, &rows).await;
        }
    }

    async fn anchor(&mut self, domain: usize, rows: &[ArrivalRow]) {
        let name = self.name_of(domain);
        if rows.is_empty() {
            if self.first_time(domain).await.is_some_and(|time| !time.is_date()) {
                let cause =
                    "hw-bridge leaves them in `.hw-bridge` when it captures from a live link";
                self.result
                    .warnings
                    .push(format!("{name}: there are no arrival times to anchor it by; {cause}"));
            }
            return;
        }
        let (set, pivot) =
            (self.result.set.clone(), self.first_time(domain).await.unwrap_or_default());
        let mut by_clock = BTreeMap::<_, Vec<_>>::new();
        for row in rows {
            let schema = set.stream_schema(row.stream);
            let Some(class) = row.class else { continue };
            let (metadata, time) =
                (schema.metadata(), schema.nanos(class as u32, Cycles(row.cycles)));
            if let Some((clock, own)) = metadata.streams[class].clock.zip(time) {
                let bounds = by_clock.entry(&*metadata.clocks[clock].name).or_default();
                bounds.push(FitBound { own, other: row.host });
            }
        }
        for (clock, bounds) in by_clock {
            let Some(fit) = fit(pivot, &bounds, &[]) else { continue };
            self.retime(&self.domains[domain].traces.clone(), Some(clock), fit.retiming);
            self.result.placements.push(Placement::new(
                name.clone(),
                Method::Arrivals,
                bounds.len(),
                &fit,
            ));
            if fit.is_too_steep {
                self.result.warnings.push(format!(
                    "{name}: its clock and the host's differ in rate by over 10%, which is not mended; \
                     the frequency in its metadata is wrong, or its bytes were not sent as they arose"
                ));
            }
        }
    }
}
