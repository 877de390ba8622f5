//! Babeltrace's choices of what a line shows, and in which colours.

/// Which parts of a line have their names before them, as with Babeltrace's `--names`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShownNames {
    /// The time, the event's name, and what stands between them.
    pub header: bool,
    /// Each scope, as in `event.fields = { ... }`.
    pub scope: bool,
    /// The fields of the contexts.
    pub context: bool,
    /// Those of the payload.
    pub payload: bool,
}

impl Default for ShownNames {
    fn default() -> Self {
        Self { header: false, scope: false, context: true, payload: true }
    }
}

/// Something that can stand before an event's name, as with Babeltrace's `--fields`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderField {
    /// The trace's name, which for Babeltrace is that of its host.
    Trace,
    /// `hostname` in its environment.
    Hostname,
    /// `domain` there.
    Domain,
    /// `procname` there.
    Procname,
    /// `vpid` there.
    Vpid,
    /// The class's log level.
    LogLevel,
    /// The class's place in a model.
    ModelUri,
}

impl HeaderField {
    /// Those that Babeltrace shows unless it is told otherwise.
    pub const USUAL: [Self; 3] = [Self::Hostname, Self::Procname, Self::Vpid];
}

/// The escape codes that start each kind of text. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Colours {
    /// Of values, and of the names in the header and of scopes.
    pub(super) bold: &'static str,
    pub(super) field_name: &'static str,
    pub(super) unknown: &'static str,
    pub(super) event_name: &'static str,
    pub(super) time: &'static str,
    pub(super) reset: &'static str,
}

impl Colours {
    /// Babeltrace's. Most terminals make a colour bright when it is bold; the others have codes for that.
    pub fn new(bright_means_bold: bool) -> Self {
        let [unknown, event_name, time] = match bright_means_bold {
            true => ["\x1b[1m\x1b[1m\x1b[31m", "\x1b[1m\x1b[1m\x1b[35m", "\x1b[1m\x1b[1m\x1b[33m"],
            false => ["\x1b[1m\x1b[91m", "\x1b[1m\x1b[95m", "\x1b[1m\x1b[93m"],
        };
        Self {
            bold: "\x1b[1m",
            field_name: "\x1b[36m",
            unknown,
            event_name,
            time,
            reset: "\x1b[0m",
        }
    }

    /// What Babeltrace writes after its last line.
    pub fn reset(&self) -> &'static str {
        self.reset
    }

    /// What precedes the value of this part of the header, or this scope.
    pub(super) fn label(&self, name: &str) -> String {
        format!("{}{name}{} = ", self.bold, self.reset)
    }
}
