//! Function signatures, such as `<s-nn?:s>`.

/// One parameter of a signature.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The letters of the types that it takes, where `m` is undefined.
    pub types: String,
    /// It is an `a`, which takes any other value as an array of one.
    pub is_array: bool,
    /// The letter for the items of an `a<...>`.
    pub item_type: Option<char>,
    pub count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    /// `?`
    Optional,
    /// `-`: the context stands in for a missing argument.
    OrContext,
    /// `+`
    Many,
}

/// Parses what follows the opening `<`. A fault is a code with a message.
pub fn parse(text: &str) -> Result<Vec<Parameter>, (&'static str, &'static str)> {
    let mut parameters: Vec<Parameter> = Vec::new();
    let mut letters = text.chars();
    while let Some(letter) = letters.next().filter(|&letter| letter != ':') {
        let types = match (letter, parameters.last_mut()) {
            ('s' | 'n' | 'b' | 'l' | 'o', _) => format!("{letter}m"),
            ('a' | 'x', _) => "asnblofm".to_owned(),
            ('j', _) => "asnblom".to_owned(),
            ('f', _) => "f".to_owned(),
            ('(', _) => {
                let choice: String = letters.by_ref().take_while(|&next| next != ')').collect();
                if choice.contains('<') {
                    return Err(("S0402", "a choice of types cannot hold type parameters"));
                }
                choice + "m"
            }
            ('<', Some(last)) if last.is_array || last.types == "f" => {
                last.item_type = letters.clone().next().filter(|_| last.is_array);
                let mut depth = 1;
                letters.find(|&next| {
                    depth += i32::from(next == '<') - i32::from(next == '>');
                    depth == 0
                });
                continue;
            }
            ('<', _) => return Err(("S0401", "only `a` and `f` take type parameters")),
            ('?' | '-' | '+', Some(last)) => {
                last.count = match letter {
                    '?' => Count::Optional,
                    '-' => Count::OrContext,
                    _ => Count::Many,
                };
                continue;
            }
            _ => continue,
        };
        parameters.push(Parameter {
            types,
            is_array: letter == 'a',
            item_type: None,
            count: Count::One,
        });
    }
    Ok(parameters)
}
