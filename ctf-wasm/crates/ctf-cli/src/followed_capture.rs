//! What `hw-bridge` shows of a capture to those who follow it.

use ctf_open::fs::read_private;
use fs4::{FileExt, TryLockError};
use serde_json::Value;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const PRIVATE: &str = ".hw-bridge";
/// After a kill, the bridge's guard has this long to undo a write that was cut short.
const REPAIR_TIME: Duration = Duration::from_millis(300);
/// A bridge that takes no lock is dead once it has not renewed its report for this long.
const STALE_REPORT: Duration = Duration::from_secs(5);
/// A pause between two polls counts for at most this, since the bridge may have been suspended too.
const LONGEST_STEP: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BridgeState {
    /// An earlier capture is there, which a new one is about to replace.
    Replacing,
    /// This includes a folder that is not there yet, and one that is no capture's.
    Running,
    Ended,
    Dead,
}

pub struct FollowedCapture {
    /// The folder that has the report.
    first: PathBuf,
    /// For how long it had given no sign of life at the last poll, and the time of that poll.
    unseen: (Duration, Instant),
    reported: Option<SystemTime>,
}

impl FollowedCapture {
    /// The capture that `folder` is a run of, and the number in the folder's name, or else 1.
    pub fn of(folder: &Path) -> (Self, u64) {
        let is_of_same = |(first, _): &(PathBuf, u64)| {
            let [own, its] = [folder, first].map(|folder| read(folder, "run.json"));
            own["run"].as_u64() > Some(1) && its["run"] == 1 && own["capture"] == its["capture"]
        };
        let split = split_name(folder).map(|(name, number)| (folder.with_file_name(name), number));
        let (first, number) = split.filter(is_of_same).unwrap_or((folder.to_owned(), 1));
        (Self { first, unseen: (Duration::ZERO, Instant::now()), reported: None }, number)
    }

    pub fn first(&self) -> &Path {
        &self.first
    }

    pub fn state(&mut self) -> BridgeState {
        let private = self.first.join(PRIVATE);
        // Asked first, since a bridge that ends writes its report before it releases the lock.
        let lock = File::open(private.join("lock")).ok().map(|it| FileExt::try_lock_shared(&it));
        let reported = fs::metadata(private.join("report.json")).and_then(|it| it.modified()).ok();
        let is_renewed = std::mem::replace(&mut self.reported, reported) != reported;
        let (state, patience) = match lock {
            Some(Err(TryLockError::WouldBlock)) if private.join("next").exists() => {
                (BridgeState::Replacing, None)
            }
            _ if read(&self.first, "report.json")["ending"].is_string() => {
                (BridgeState::Ended, None)
            }
            Some(Err(TryLockError::WouldBlock)) => (BridgeState::Running, None),
            _ if is_renewed => (BridgeState::Running, None),
            Some(Ok(())) if private.join("run.json").exists() => {
                (BridgeState::Running, Some(REPAIR_TIME))
            }
            _ => (BridgeState::Running, reported.and(Some(STALE_REPORT))),
        };
        let (unseen, looked) = self.unseen;
        let unseen = patience.map(|_| unseen + looked.elapsed().min(LONGEST_STEP));
        self.unseen = (unseen.unwrap_or_default(), Instant::now());
        if patience.is_some() && unseen >= patience { BridgeState::Dead } else { state }
    }

    /// The first run that is there after the one with this number, and its number.
    pub fn run_after(&self, number: u64) -> Option<(PathBuf, u64)> {
        let named = match self.first.file_name() {
            Some(_) => self.first.clone(),
            None => self.first.canonicalize().ok()?,
        };
        let report = read(&self.first, "report.json");
        let traces = report["traces"].as_array().filter(|_| report["trigger"].is_null());
        let mut listed = traces.into_iter().flatten().skip(1).filter_map(|trace| {
            let folder = Path::new(trace["directory"].as_str()?);
            Some((named.with_file_name(folder.file_name()?), split_name(folder)?.1))
        });
        // The report is up to a second behind, and stays so after a kill.
        let id = &read(&self.first, "run.json")["capture"];
        let mut beside = (number.checked_add(1)?..).map_while(|number| {
            let mut name = named.file_name()?.to_owned();
            name.push(format!("-{number}"));
            Some((named.with_file_name(name), number))
                .filter(|(it, _)| id.is_string() && it.exists())
        });
        let is_own = |(folder, _): &(PathBuf, u64)| {
            let record = read(folder, "run.json");
            record["capture"] == *id && record["run"].as_u64() > Some(1)
        };
        let unlisted = beside.find(is_own).filter(|_| !report["ending"].is_string());
        listed.find(|(folder, its)| *its > number && folder.exists()).or(unlisted)
    }
}

/// The place of a run among those of its capture, if its folder says.
pub fn place_of_run(folder: &Path) -> Option<u64> {
    read(folder, "run.json")["run"].as_u64()
}

fn read(folder: &Path, name: &str) -> Value {
    let text = read_private(&folder.join(PRIVATE).join(name));
    serde_json::from_slice(&text).unwrap_or_default()
}

fn split_name(folder: &Path) -> Option<(&str, u64)> {
    let (name, number) = folder.file_name()?.to_str()?.rsplit_once('-')?;
    Some((name, number.parse().ok()?))
}
