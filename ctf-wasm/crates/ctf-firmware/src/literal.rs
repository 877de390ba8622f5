//! String literals, as C and TSDL spell them.

use std::fmt::Write;

/// The bytes that literals in a row stand for. Whatever lies between them is passed over.
pub(crate) fn parse_c(mut spelling: &[u8]) -> Vec<u8> {
    let (mut bytes, mut is_inside) = (Vec::new(), false);
    while let [first, rest @ ..] = spelling {
        spelling = rest;
        match first {
            b'"' => is_inside = !is_inside,
            b'\\' if is_inside => unescape(&mut spelling, &mut bytes),
            _ if is_inside => bytes.push(*first),
            _ => {}
        }
    }
    bytes
}

/// `spelling` starts after a backslash.
fn unescape(spelling: &mut &[u8], bytes: &mut Vec<u8>) {
    if let [b'0'..=b'7', ..] = spelling {
        return bytes.push(take_digits(spelling, 8, 3) as u8);
    }
    let Some(&letter) = spelling.split_off_first() else { return };
    let byte = match letter {
        b'x' => take_digits(spelling, 16, usize::MAX) as u8,
        b'u' | b'U' => {
            let code = take_digits(spelling, 16, if letter == b'u' { 4 } else { 8 });
            return bytes.extend(char::from_u32(code).unwrap_or_default().to_string().bytes());
        }
        b'a' => 7,
        b'b' => 8,
        b'e' | b'E' => 27,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 11,
        other => other,
    };
    bytes.push(byte);
}

fn take_digits(spelling: &mut &[u8], radix: u32, most: usize) -> u32 {
    let digits = spelling.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (count, value) = digits.fold((0, 0_u32), |(count, value), digit| {
        (count + 1, value.wrapping_mul(radix).wrapping_add(digit))
    });
    *spelling = &spelling[count..];
    value
}

/// `text` in quotes.
pub(crate) fn to_tsdl(text: &str) -> String {
    let mut literal = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => literal.extend(['\\', letter]),
            '\0' => literal.push(char::REPLACEMENT_CHARACTER),
            _ if letter.is_ascii_control() => _ = write!(literal, "\\{:03o}", letter as u8),
            _ => literal.push(letter),
        }
    }
    literal + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_escape_of_c_gives_its_bytes() {
        let spelling = br#""a\"\\\'\?" "\a\b\e\f\n\r\t\v" u8"\1010\x41 \u00e9\U0001F600""#;
        assert_eq!(parse_c(spelling), "a\"\\'?\x07\x08\x1b\x0c\n\r\t\x0bA0A é😀".as_bytes());
        assert_eq!(parse_c(br#""cut\"#), b"cut");
    }

    #[test]
    fn a_text_cannot_end_its_literal() {
        assert_eq!(to_tsdl("\"; }\\\n1"), r#""\"; }\\\0121""#);
    }
}
