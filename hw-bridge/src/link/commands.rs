//! The bytes that start and stop a target's tracing.

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};

#[derive(Args, Clone, Default)]
#[group(id = "commands", multiple = true)]
pub struct TargetCommands {
    /// Send the start and stop commands of this tracer
    #[arg(long, value_name = "NAME", conflicts_with_all = ["send_start", "send_stop"])]
    preset: Option<Preset>,
    /// Send this on each connection. \r, \n, \t, \0, \\ and \xNN are understood
    #[arg(long, value_name = "BYTES", value_parser = unescape)]
    send_start: Option<Box<[u8]>>,
    /// Send the start bytes again after each second with nothing valid
    #[arg(long, requires = "send_start")]
    repeat_start: bool,
    /// Send this when the capture ends
    #[arg(long, value_name = "BYTES", value_parser = unescape)]
    send_stop: Option<Box<[u8]>>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// Zephyr's UART and USB tracing back ends
    Zephyr,
}

impl TargetCommands {
    pub fn start(&self, is_message: bool) -> Option<&[u8]> {
        // Zephyr's UART back end waits for a CR. Its USB one compares the whole message.
        match self.preset {
            Some(Preset::Zephyr) => Some(if is_message { b"enable" } else { b"enable\r" }),
            None => self.send_start.as_deref(),
        }
    }

    pub fn stop(&self, is_message: bool) -> Option<&[u8]> {
        match self.preset {
            Some(Preset::Zephyr) => Some(if is_message { b"disable" } else { b"disable\r" }),
            None => self.send_stop.as_deref(),
        }
    }

    /// Other start bytes may be unsafe to repeat: they could reset a counter, and a J-Link takes
    /// them itself only at the start of a connection, and later passes them to the target.
    pub fn is_start_repeatable(&self) -> bool {
        self.preset.is_some() || self.repeat_start
    }
}

fn unescape(text: &str) -> Result<Box<[u8]>> {
    let (mut bytes, mut rest) = (Vec::new(), text.bytes());
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        bytes.push(match rest.next() {
            Some(b'r') => b'\r',
            Some(b'n') => b'\n',
            Some(b't') => b'\t',
            Some(b'0') => 0,
            Some(b'\\') => b'\\',
            Some(b'x') => {
                let mut digit = || char::from(rest.next()?).to_digit(16);
                let (high, low) = digit().zip(digit()).context(r"\x takes two hex digits")?;
                (high * 16 + low) as u8
            }
            _ => bail!(r"the escapes are \r, \n, \t, \0, \\ and \xNN"),
        });
    }
    ensure!(!bytes.is_empty(), "there is nothing to send");
    Ok(bytes.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_give_any_byte() {
        assert_eq!(*unescape(r"go\r\n\t\0\\\xfF1é").unwrap(), *b"go\r\n\t\0\\\xff1\xc3\xa9");
        for text in ["", "\\", r"\q", r"\x1", r"\x+1", r"\xé"] {
            assert!(unescape(text).is_err(), "{text}");
        }
    }
}
