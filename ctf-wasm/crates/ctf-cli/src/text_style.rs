//! The options of `ctf print` for its text, most of which are Babeltrace's.

use clap::{Args, ValueEnum};
use ctf_write::{Colours, HeaderField, ShownNames, TextOptions, TimeStyle};
use jiff::tz::TimeZone;
use std::env;
use std::io::{self, IsTerminal};

#[derive(Args)]
#[command(next_help_heading = "Text")]
pub struct TextArguments {
    /// Show times as clock cycles
    #[arg(long)]
    clock_cycles: bool,
    /// Show times as seconds from the clock's origin
    #[arg(long)]
    clock_seconds: bool,
    /// Show the date with each time
    #[arg(long)]
    clock_date: bool,
    /// Show times in UTC instead of the local zone
    #[arg(long)]
    clock_gmt: bool,
    /// Leave out the time since the previous event
    #[arg(long)]
    no_delta: bool,
    /// Show the names of only these parts
    #[arg(short, long, value_name = "PART,...", value_delimiter = ',')]
    names: Vec<NamedPart>,
    /// Show only these before each event's name
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    fields: Vec<ShownField>,
    /// Use Babeltrace's colours; auto is on a terminal [default: never]
    #[arg(long, value_name = "WHEN")]
    color: Option<ColourChoice>,
    /// Say which trace each event is from
    #[arg(long)]
    show_trace: bool,
    /// Fill in the log lines of firmware with the recorder, as --elf does
    #[arg(long)]
    messages: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum NamedPart {
    #[value(alias = "args", alias = "arg")]
    Payload,
    #[value(alias = "ctx")]
    Context,
    Scope,
    Header,
    All,
    None,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ShownField {
    Trace,
    #[value(name = "trace:hostname")]
    Hostname,
    #[value(name = "trace:domain")]
    Domain,
    #[value(name = "trace:procname")]
    Procname,
    #[value(name = "trace:vpid")]
    Vpid,
    Loglevel,
    Emf,
    /// Babeltrace 2 takes it, and shows nothing for it.
    #[value(hide = true)]
    Callsite,
    All,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ColourChoice {
    Never,
    Auto,
    Always,
}

impl TextArguments {
    /// Finding the system's zone reads its database, which most output has no use for.
    pub fn zone(&self) -> TimeZone {
        if self.clock_gmt { TimeZone::UTC } else { TimeZone::system() }
    }

    pub fn options(&self, has_programs: bool) -> TextOptions {
        let mut options = TextOptions::new(if self.clock_cycles {
            TimeStyle::Cycles
        } else if self.clock_seconds {
            TimeStyle::Seconds
        } else {
            TimeStyle::Wall { zone: self.zone(), date: self.clock_date }
        });
        (options.delta, options.trace_paths) = (!self.no_delta, self.show_trace);
        (options.messages, options.colours) = (self.messages || has_programs, self.colours());
        if !self.names.is_empty() {
            let has = |part| self.names.contains(&part) || self.names.contains(&NamedPart::All);
            let [header, scope, context, payload] =
                [NamedPart::Header, NamedPart::Scope, NamedPart::Context, NamedPart::Payload]
                    .map(has);
            options.names = ShownNames { header, scope, context, payload };
        }
        if !self.fields.is_empty() {
            let all = [
                (ShownField::Trace, HeaderField::Trace),
                (ShownField::Hostname, HeaderField::Hostname),
                (ShownField::Domain, HeaderField::Domain),
                (ShownField::Procname, HeaderField::Procname),
                (ShownField::Vpid, HeaderField::Vpid),
                (ShownField::Loglevel, HeaderField::LogLevel),
                (ShownField::Emf, HeaderField::ModelUri),
            ];
            let has =
                |field| self.fields.contains(&field) || self.fields.contains(&ShownField::All);
            options.fields =
                all.into_iter().filter(|(its, _)| has(*its)).map(|(_, its)| its).collect();
        }
        options
    }

    pub fn colours(&self) -> Colours {
        let variable = |name| env::var(name).unwrap_or_default().to_lowercase();
        let is_wanted = match (self.color, &*variable("BABELTRACE_TERM_COLOR")) {
            (Some(ColourChoice::Always), _) | (None | Some(ColourChoice::Auto), "always") => true,
            (None | Some(ColourChoice::Never), _) | (_, "never") => false,
            (Some(ColourChoice::Auto), _) => {
                io::stdout().is_terminal()
                    && variable("NO_COLOR").is_empty()
                    && !matches!(&*variable("TERM"), "" | "dumb")
            }
        };
        let bright_means_bold = match &*variable("BABELTRACE_TERM_COLOR_BRIGHT_MEANS_BOLD") {
            "" => variable("TERM") != "xterm-kitty",
            text => text != "0",
        };
        if is_wanted { Colours::new(bright_means_bold) } else { Colours::default() }
    }
}
