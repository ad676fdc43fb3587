//! `#[derive(Shape)]`: the JSON that serde's own derives would write and read.

use std::cell::RefCell;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use serde_derive_internals::ast::{Container, Data, Field, Style, Variant};
use serde_derive_internals::attr::{Identifier, TagType};
use serde_derive_internals::name::{MultiName, Name};
use serde_derive_internals::{Ctxt, Derive};
use syn::ext::IdentExt;
use syn::{DeriveInput, GenericArgument, GenericParam, PathArguments, Type, parse_quote};

use crate::hints::Hints;

pub fn derive(input: &DeriveInput) -> TokenStream {
    let hints = RefCell::new(Hints::new(input));
    let sides = [Derive::Serialize, Derive::Deserialize];
    let [written, read] = sides.map(|side| form(input, side, &hints));
    let hints = hints.into_inner().items();
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::asl_runtime::Shape));
    }
    let mut with_depth = generics.clone();
    let depth: GenericParam = parse_quote!(__D: __shape::Depth);
    with_depth.params.push(depth);
    let (parameters, arguments, conditions) = generics.split_for_impl();
    let (with_depth, name) = (with_depth.split_for_impl().0, &input.ident);
    quote! {
        const _: () = {
            use ::asl_runtime::__private::shape as __shape;
            use __shape::Fallback as _;

            #[automatically_derived]
            impl #parameters ::asl_runtime::Shape for #name #arguments #conditions {
                const IS_DERIVED: bool = true;
                type At<__D: __shape::Depth> = Self;
            }

            #[automatically_derived]
            impl #with_depth __shape::Described<__D> for #name #arguments #conditions {
                const WRITTEN: &'static __shape::Form = #written;
                const READ: &'static __shape::Form = #read;
            }

            #hints
        };
    }
}

/// Code of type `&'static Form`. Mistakes in the attributes are serde's to report, and some are
/// mistakes for only one of its two derives.
fn form(input: &DeriveInput, side: Derive, hints: &RefCell<Hints>) -> TokenStream {
    let mistakes = Ctxt::new();
    let container = Container::from_ast(&mistakes, input, side, &format_ident!("__private"));
    match (mistakes.check(), &container) {
        (Ok(()), Some(container)) => Describer {
            container,
            hints,
            reads: matches!(side, Derive::Deserialize),
        }
        .container(),
        _ => unknown(),
    }
}

struct Describer<'a> {
    container: &'a Container<'a>,
    hints: &'a RefCell<Hints>,
    /// Whether this is about deserializing.
    reads: bool,
}

/// What an object is made of.
#[derive(Default)]
struct Parts {
    fields: Vec<TokenStream>,
    flattened: Vec<TokenStream>,
}

impl Describer<'_> {
    fn container(&self) -> TokenStream {
        let attrs = &self.container.attrs;
        let proxy = if self.reads {
            attrs.type_from().or(attrs.type_try_from())
        } else {
            attrs.type_into()
        };
        if let Some(proxy) = proxy {
            return self.of_type(proxy);
        }
        if attrs.remote().is_some() || !matches!(attrs.identifier(), Identifier::No) {
            return unknown();
        }
        match &self.container.data {
            Data::Struct(_, fields) if attrs.transparent() => {
                let field = fields.iter().find(|field| field.attrs.transparent());
                field.map_or_else(unknown, |field| self.value(field))
            }
            Data::Struct(Style::Struct, fields) => {
                let mut parts = self.parts(fields);
                if let (TagType::Internal { tag }, false) = (attrs.tag(), self.reads) {
                    let name = &attrs.name().serialize_name().value;
                    parts
                        .fields
                        .insert(0, member(&[tag], &literal(name), false));
                }
                let denies_others =
                    self.reads && attrs.deny_unknown_fields() && parts.flattened.is_empty();
                self.object(&parts, denies_others)
            }
            Data::Struct(style, fields) => self.content(*style, fields),
            Data::Enum(variants) => {
                let name = self.name();
                let variants = variants.iter().filter(|it| !self.skips_variant(it));
                let tagged = variants.clone().filter(|it| !it.attrs.untagged());
                let labels: Vec<_> = tagged
                    .map(|it| self.names(it.attrs.name(), [])[0])
                    .collect();
                let all_names = self.hints.borrow_mut().all_names(&name, &labels);
                let forms = variants.flat_map(|variant| self.variant(variant, &all_names));
                quote!(&__shape::Form::OneOf(#name, &[#(#forms),*]))
            }
        }
    }

    fn skips_variant(&self, variant: &Variant<'_>) -> bool {
        if self.reads {
            variant.attrs.skip_deserializing()
        } else {
            variant.attrs.skip_serializing()
        }
    }

    fn variant(&self, variant: &Variant<'_>, all_names: &TokenStream) -> Vec<TokenStream> {
        let attrs = &variant.attrs;
        let is_custom = if self.reads {
            attrs.deserialize_with().is_some()
        } else {
            attrs.serialize_with().is_some()
        };
        let is_other = self.reads && attrs.other();
        let content = if is_custom {
            unknown()
        } else {
            self.content(variant.style, &variant.fields)
        };
        let is_unit = matches!(variant.style, Style::Unit) && !is_custom;
        let names = self.names(attrs.name(), attrs.aliases());
        let label = if is_other {
            quote!(&__shape::Form::String)
        } else {
            self.hints.borrow_mut().label(&names, all_names)
        };
        let object = |fields, flattened| self.object(&Parts { fields, flattened }, false);
        match self.container.attrs.tag() {
            _ if attrs.untagged() => vec![content],
            TagType::None => vec![content],
            TagType::External if is_other => {
                vec![label, quote!(&__shape::Form::Map(&__shape::Form::Unknown))]
            }
            TagType::External => {
                let wrapped = object(vec![member(&names, &content, false)], Vec::new());
                match (is_unit, self.reads) {
                    (true, true) => vec![label, wrapped],
                    (true, false) => vec![label],
                    (false, _) => vec![wrapped],
                }
            }
            TagType::Internal { tag } => {
                let flattened = (!is_unit).then_some(content).into_iter().collect();
                vec![object(vec![member(&[tag], &label, false)], flattened)]
            }
            TagType::Adjacent { tag, content: key } => {
                let content = (!is_unit).then(|| member(&[key], &content, false));
                let fields = [member(&[tag], &label, false)].into_iter().chain(content);
                vec![object(fields.collect(), Vec::new())]
            }
        }
    }

    fn content(&self, style: Style, fields: &[Field<'_>]) -> TokenStream {
        // These change a tuple's length.
        let varies = |field: &Field<'_>| self.is_skipped(field) || self.is_optional(field);
        match (style, fields) {
            (Style::Struct, _) => self.object(&self.parts(fields), false),
            (Style::Unit, _) => quote!(&__shape::Form::Null),
            _ if fields.iter().any(varies) => unknown(),
            (Style::Newtype, [only]) => self.value(only),
            _ => {
                let items = fields.iter().map(|field| self.value(field));
                quote!(&__shape::Form::Tuple(&[#(#items),*]))
            }
        }
    }

    fn parts(&self, fields: &[Field<'_>]) -> Parts {
        let mut parts = Parts::default();
        for field in fields.iter().filter(|field| !self.is_skipped(field)) {
            let (attrs, form) = (&field.attrs, self.value(field));
            if attrs.flatten() {
                parts.flattened.push(form);
            } else {
                let names = self.names(attrs.name(), attrs.aliases());
                let mut member = member(&names, &form, self.is_optional(field));
                if self.is_optional(field) || is_option(field.ty) {
                    member.extend(self.hint_about(names[0]));
                }
                parts.fields.push(member);
            }
        }
        parts
    }

    /// Only an optional field has warnings about it. Those of other fields are errors.
    fn hint_about(&self, field: &str) -> TokenStream {
        let mut hints = self.hints.borrow_mut();
        if self.reads {
            let hint = hints.did_you_mean(field);
            quote!(.with_suggestion(#hint))
        } else {
            let hint = hints.add(format!("`{field}` is optional in `{}`", self.name()));
            quote!(.with_absence(#hint))
        }
    }

    fn object(&self, Parts { fields, flattened }: &Parts, denies_others: bool) -> TokenStream {
        let name = self.name();
        quote! {
            &__shape::Form::Object(__shape::Object {
                name: #name,
                fields: &[#(#fields),*],
                flattened: &[#(#flattened),*],
                denies_others: #denies_others,
            })
        }
    }

    fn value(&self, field: &Field<'_>) -> TokenStream {
        let attrs = &field.attrs;
        let custom = if self.reads {
            attrs.deserialize_with()
        } else {
            attrs.serialize_with()
        };
        if custom.is_some() {
            unknown()
        } else {
            self.of_type(field.ty)
        }
    }

    fn of_type(&self, of: &Type) -> TokenStream {
        let side = if self.reads {
            quote!(READ)
        } else {
            quote!(WRITTEN)
        };
        let form = quote!(__shape::Inner::<#of, __D>::#side);
        match self.without_derive(of) {
            Some(guess) => quote!(#form.or_guess(&__shape::Form::Guess(#guess))),
            None => form,
        }
    }

    /// The form of a type, going by its name alone, in case what it holds lacks the derive. `None`
    /// for the types that cannot lack it.
    fn without_derive(&self, of: &Type) -> Option<TokenStream> {
        if let Some((container, inner)) = container_of(of) {
            let inner = self.without_derive(inner)?;
            return Some(match container {
                Some(container) => quote!(&__shape::Form::#container(#inner)),
                None => inner,
            });
        }
        let name = of.to_token_stream().to_string().replace(' ', "");
        if PRIMITIVES.split(' ').any(|it| it == name) {
            return None;
        }
        let advice = format!("derive `Shape` for `{name}`, which `{}` holds", self.name());
        let advice = self.hints.borrow_mut().add(advice);
        Some(quote! {
            &__shape::Form::Opaque(__shape::Opaque {
                name: #name,
                is_text: __shape::Parsed::<#of>::FROM_TEXT,
                advice: #advice,
            })
        })
    }

    fn is_skipped(&self, field: &Field<'_>) -> bool {
        if self.reads {
            field.attrs.skip_deserializing()
        } else {
            field.attrs.skip_serializing()
        }
    }

    fn is_optional(&self, field: &Field<'_>) -> bool {
        if self.reads {
            !field.attrs.default().is_none() || !self.container.attrs.default().is_none()
        } else {
            field.attrs.skip_serializing_if().is_some()
        }
    }

    /// The name, and then any aliases.
    fn names<'n>(
        &self,
        name: &'n MultiName,
        aliases: impl IntoIterator<Item = &'n Name>,
    ) -> Vec<&'n String> {
        if !self.reads {
            return vec![&name.serialize_name().value];
        }
        let name = name.deserialize_name();
        let aliases = aliases.into_iter().filter(|alias| *alias != name);
        [name]
            .into_iter()
            .chain(aliases)
            .map(|it| &it.value)
            .collect()
    }

    fn name(&self) -> String {
        self.container.ident.unraw().to_string()
    }
}

const PRIMITIVES: &str =
    "String str bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize ()";

/// What a container of the standard library holds, with its variant of `Form` unless it is a pointer.
fn container_of(of: &Type) -> Option<(Option<TokenStream>, &Type)> {
    let segment = match of {
        Type::Group(group) => return Some((None, &group.elem)),
        Type::Reference(reference) => return Some((None, &reference.elem)),
        Type::Array(array) => return Some((Some(quote!(List)), &array.elem)),
        Type::Slice(slice) => return Some((Some(quote!(List)), &slice.elem)),
        Type::Path(path) => path.path.segments.last()?,
        _ => return None,
    };
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else {
        return None;
    };
    let mut types = arguments.args.iter().filter_map(|it| match it {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    });
    Some(match &*segment.ident.to_string() {
        "Arc" | "Box" | "Cow" | "Rc" => (None, types.next()?),
        "Option" => (Some(quote!(Optional)), types.next()?),
        "BTreeSet" | "HashSet" | "Vec" | "VecDeque" => (Some(quote!(List)), types.next()?),
        "BTreeMap" | "HashMap" => (Some(quote!(Map)), types.nth(1)?),
        _ => return None,
    })
}

fn is_option(of: &Type) -> bool {
    container_of(of).is_some_and(|(container, inner)| {
        container.map_or_else(|| is_option(inner), |it| it.to_string() == "Optional")
    })
}

fn member(names: &[&String], form: &TokenStream, is_optional: bool) -> TokenStream {
    quote!(__shape::Field::new(&[#(#names),*], #form, #is_optional))
}

fn literal(text: &str) -> TokenStream {
    quote!(&__shape::Form::Literal(#text))
}

fn unknown() -> TokenStream {
    quote!(&__shape::Form::Unknown)
}
