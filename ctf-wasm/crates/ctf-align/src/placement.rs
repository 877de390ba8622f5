//! The report on a clock that has been fitted.

use crate::fit::Fit;
use ctf_capture::counted;
use ctf_core::RoundedDuration;
use ctf_read::Nanos;
use serde::Serialize;
use std::fmt;

/// What a clock has been fitted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Method {
    /// The times at which its bytes reached the host. It is late by the link's least delay.
    Arrivals,
    /// Messages that it only sent. It is late by the least delay of a message.
    Sent,
    /// Messages that it only received. It is early by as much.
    Received,
    /// Messages in both directions.
    Exchanged,
}

/// A clock that has been fitted. It displays as a sentence. A [`Shift`](super::Shift) with its
/// offset and drift has the same effect.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Placement {
    /// The folder of its trace.
    pub trace: String,
    /// What it has been fitted to.
    pub method: Method,
    /// The number of arrivals or messages.
    pub samples: u32,
    /// What has been added to the time of its first event.
    pub offset_ns: i128,
    /// How much too fast it ran. It is zero unless that stands out from the delays.
    pub drift_ppm: f64,
    /// For [`Method::Exchanged`], how far it can be off. For the others, how much longer than the
    /// least the median delay is; or nothing, if there are too few to tell.
    pub uncertainty_ns: Option<f64>,
}

/// A line can pass through this many points, whatever their delays.
const TOO_FEW_SAMPLES: usize = 2;

/// The error of rate that undoes `error`.
pub(crate) fn inverse(error: f64) -> f64 {
    (0.0 - error) / (1.0 + error)
}

impl Placement {
    pub(crate) fn new(trace: String, method: Method, samples: usize, fit: &Fit) -> Self {
        Self {
            trace,
            method,
            samples: samples as u32,
            offset_ns: fit.retiming.offset.0,
            drift_ppm: inverse(fit.retiming.slope) * 1e6,
            uncertainty_ns: fit.room_ns.or((samples > TOO_FEW_SAMPLES).then_some(fit.scatter_ns)),
        }
    }
}

impl fmt::Display for Placement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { trace, offset_ns, drift_ppm, .. } = self;
        write!(out, "{trace}: offset {:+}s, ", Nanos(*offset_ns))?;
        match *drift_ppm == 0.0 {
            true => write!(out, "no drift to be seen")?,
            false => write!(out, "drift {drift_ppm:+.3}ppm")?,
        }
        let (samples, source, bias) = match self.method {
            Method::Arrivals => ("arrival time", "", "late by the link's least delay"),
            Method::Sent => ("message", " sent", "late by the least delay of a message"),
            Method::Received => ("message", " received", "early by the least delay of a message"),
            Method::Exchanged => ("message", " both ways", ""),
        };
        write!(out, ", from {}{source}; ", counted(self.samples.into(), samples))?;
        match (self.method, self.uncertainty_ns.map(RoundedDuration)) {
            (Method::Exchanged, Some(room)) => write!(out, "it is uncertain by {room}"),
            (_, Some(scatter)) => write!(out, "it is uncertain by {scatter}, and {bias}"),
            (_, None) => {
                write!(out, "it is late or early by a whole delay, which so few cannot show")
            }
        }
    }
}
