//! What a trigger is set up with before its capture starts. It listens for its signal from then on.

use super::arguments::TriggerArguments;
use crate::capture::rules::RulesFile;
use anyhow::Result;
use ctf_read::Naming;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub struct TriggerPlan {
    pub(super) arguments: TriggerArguments,
    pub(super) rules: RulesFile,
    /// The programs that name the addresses in labels.
    pub(super) namings: Vec<Naming>,
    /// Set by SIGUSR1.
    pub(super) signal: Arc<AtomicBool>,
}

impl TriggerPlan {
    pub fn new(
        arguments: &TriggerArguments,
        rules: &RulesFile,
        namings: &[Naming],
    ) -> Result<Self> {
        let (rules, namings, signal) = (rules.clone(), namings.into(), listen(arguments)?);
        Ok(Self { arguments: arguments.clone(), rules, namings, signal })
    }
}

#[cfg(unix)]
fn listen(_: &TriggerArguments) -> Result<Arc<AtomicBool>> {
    use anyhow::Context;
    let flag = Arc::<AtomicBool>::default();
    signal_hook::flag::register(signal_hook::consts::SIGUSR1, flag.clone())
        .context("cannot catch SIGUSR1")?;
    Ok(flag)
}

#[cfg(not(unix))]
fn listen(arguments: &TriggerArguments) -> Result<Arc<AtomicBool>> {
    let advice =
        "this system has no SIGUSR1, so --pre needs --trigger, --trigger-span or --trigger-finding";
    anyhow::ensure!(arguments.looks_at_events(), crate::UsageError(advice.into()));
    Ok(Arc::default())
}
