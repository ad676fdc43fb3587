//! The tokens of JSON text.

use ecow::EcoString;

/// A place in the text. It is kept apart from the reader, so that it can stay in registers.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
}

#[expect(
    clippy::inline_always,
    reason = "a call costs as much as most tokens do"
)]
impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Skips white space, and gives the byte after it.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = self.byte()?;
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.byte() == Some(byte) || self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Appends a run of digits to `value`, wrapping, and counts them.
    #[inline(always)]
    pub fn digits(&mut self, value: &mut i64) -> usize {
        let start = self.at;
        while let Some(digit @ 0..=9) = self.byte().map(|byte| byte.wrapping_sub(b'0')) {
            *value = value.wrapping_mul(10).wrapping_add(digit.into());
            self.at += 1;
        }
        self.at - start
    }

    /// Takes the string whose text starts here, if it is stored inline and has no escape, and gives
    /// its bytes too. Copying a fixed length and cutting that down saves a call of `memcpy`.
    #[inline(always)]
    pub fn short_string(&mut self) -> Option<(EcoString, &'a [u8])> {
        let window = self.text.as_bytes().get(self.at..self.at + 16)?;
        let ([low, high], _) = window.as_chunks() else {
            return None;
        };
        let length = match plain_bytes(*low) {
            8 => 8 + plain_bytes(*high),
            length => length,
        };
        if window.get(length) != Some(&b'"') {
            return None;
        }
        let mut text = EcoString::inline(self.text.get(self.at..self.at + 15)?);
        text.truncate(length);
        self.at += length + 1;
        Some((text, &window[..length]))
    }
}

/// How many bytes come before the first quote, backslash or control character.
#[inline]
pub(super) fn plain_run(bytes: &[u8]) -> usize {
    let (chunks, rest) = bytes.as_chunks();
    for (index, chunk) in chunks.iter().enumerate() {
        if let length @ ..8 = plain_bytes(*chunk) {
            return index * 8 + length;
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | ..0x20);
    chunks.len() * 8 + rest.iter().take_while(is_plain).count()
}

/// [`plain_run`] of eight bytes at once: subtracting sets the top bit of each that was too small.
#[inline]
fn plain_bytes(chunk: [u8; 8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let word = u64::from_le_bytes(chunk);
    let control_or_quote = (word ^ (ONES * 0x02)).wrapping_sub(ONES * 0x21);
    let backslash = (word ^ (ONES * 0x5c)).wrapping_sub(ONES);
    let stops = (control_or_quote | backslash) & !word & (ONES * 0x80);
    stops.trailing_zeros() as usize / 8
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
pub(super) fn escape(text: &str) -> Option<(char, usize)> {
    let code_unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16)
            .ok()
            .filter(|_| !digits.starts_with('+'))
    };
    let character = match text.as_bytes().get(1)? {
        byte @ (b'"' | b'\\' | b'/') => char::from(*byte),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let character = char::decode_utf16([code_unit(0)?].into_iter().chain(code_unit(6)))
                .next()?
                .ok()?;
            return Some((character, 6 * character.len_utf16()));
        }
    };
    Some((character, 2))
}
