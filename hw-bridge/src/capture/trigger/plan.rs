//! A trigger before its capture starts: checked as far as can be, and listening for its signal.

use super::Arguments;
use super::criteria::Criteria;
use crate::Usage;
use crate::capture::rules::Rules;
use anyhow::Result;
use ctf_capture::Schema;
use ctf_metadata::Metadata;
use ctf_read::Naming;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub struct Plan {
    pub(super) arguments: Arguments,
    pub(super) rules: Rules,
    /// The programs that name the addresses in labels.
    pub(super) namings: Vec<Naming>,
    /// Set by SIGUSR1.
    pub(super) signal: Arc<AtomicBool>,
}

impl Plan {
    /// There is none unless the options arm a trigger. `metadata` is missing if the device sends it.
    pub fn new(
        arguments: &Arguments,
        rules: &Rules,
        namings: &[Naming],
        metadata: Option<&Metadata>,
    ) -> Result<Option<Self>> {
        if !arguments.is_armed() {
            return Ok(None);
        }
        let plan = Self {
            arguments: arguments.clone(),
            rules: rules.clone(),
            namings: namings.into(),
            signal: listen(arguments)?,
        };
        if let Some(metadata) = metadata {
            Criteria::new(&plan, &Arc::new(Schema::new(metadata.clone())), &[]).map_err(Usage)?;
        }
        Ok(Some(plan))
    }
}

#[cfg(unix)]
fn listen(_: &Arguments) -> Result<Arc<AtomicBool>> {
    use anyhow::Context;
    let flag = Arc::<AtomicBool>::default();
    signal_hook::flag::register(signal_hook::consts::SIGUSR1, flag.clone())
        .context("cannot catch SIGUSR1")?;
    Ok(flag)
}

#[cfg(not(unix))]
fn listen(arguments: &Arguments) -> Result<Arc<AtomicBool>> {
    let advice = "this system has no SIGUSR1, so --pre needs --trigger or --trigger-span";
    anyhow::ensure!(arguments.looks_at_events(), Usage(advice.into()));
    Ok(Arc::default())
}
