//! The other half of `#[derive(Shape)]`: how a typed workflow reads and builds the type directly.
//!
//! It writes only what it is sure that serde's derives would do. For any other type it writes
//! nothing, and that type goes through serde.

use std::collections::HashSet;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use serde_derive_internals::ast::{Container, Data, Field, Style, Variant};
use serde_derive_internals::attr::{Default, Identifier, TagType};
use serde_derive_internals::name::MultiName;
use serde_derive_internals::{Ctxt, Derive};
use syn::{DeriveInput, GenericParam, Lifetime, Type};

/// The items of the two impls.
struct Items {
    project: TokenStream,
    /// An `Option<Self>` from the part `from`. Where it is `None`, serde has the last word.
    build: TokenStream,
    fields: Option<TokenStream>,
}

pub fn derive(input: &DeriveInput) -> Option<TokenStream> {
    let lifetime = match Vec::from_iter(&input.generics.params)[..] {
        [] => None,
        [GenericParam::Lifetime(only)] if only.bounds.is_empty() => Some(&only.lifetime),
        _ => return None,
    };
    let mistakes = Ctxt::new();
    let private = format_ident!("__private");
    let container = Container::from_ast(&mistakes, input, Derive::Deserialize, &private);
    mistakes.check().ok()?;
    let container = container.filter(is_plain)?;
    let Items {
        project,
        build,
        fields,
    } = match &container.data {
        Data::Struct(Style::Struct, fields) if !container.attrs.transparent() => {
            structure(&container, fields, lifetime)?
        }
        Data::Struct(Style::Struct | Style::Newtype, fields) => newtype(fields, lifetime)?,
        Data::Struct(..) => return None,
        Data::Enum(variants) => names(variants)?,
    };

    let (name, inline, if_sized) = (&input.ident, inline(), if_sized(&container));
    let impls = if let Some(lifetime) = lifetime {
        quote! {
            #[automatically_derived]
            impl<#lifetime> __p::Build<#lifetime> for #name<#lifetime> #if_sized {
                #inline
                fn build(__from: __p::Part<#lifetime, '_>) -> __p::Option<Self> {
                    #build
                }
            }
        }
    } else {
        quote! {
            #[automatically_derived]
            impl __p::Project for #name #if_sized {
                #project
            }

            #[automatically_derived]
            impl __p::Build<'_> for #name #if_sized {
                #inline
                fn build(__from: __p::Part<'_, '_>) -> __p::Option<Self> {
                    match <Self as __Directly>::build(__from) {
                        __p::None => __p::Reader::<Self>::NEW.deserialize(__from.found()?),
                        __built => __built,
                    }
                }

                #fields
            }

            trait __Directly: ::core::marker::Sized {
                fn build(__from: __p::Part<'_, '_>) -> __p::Option<Self>;
            }

            #[automatically_derived]
            impl __Directly for #name #if_sized {
                #inline
                fn build(__from: __p::Part<'_, '_>) -> __p::Option<Self> {
                    #build
                }
            }
        }
    };
    // A crate that forbids the lint can have nothing deprecated, and would refuse the attribute.
    let is_deprecated =
        |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word == "deprecated");
    let allow = has(input.to_token_stream(), &is_deprecated).then(|| quote!(#[allow(deprecated)]));
    Some(quote! {
        #allow
        const _: () = {
            use ::asl_runtime::__private::projection as __p;

            // A function pointer's type would take the `for` of a bound as its own.
            type __Same<T> = T;

            #impls
        };
    })
}

/// Whether serde works on the type's own fields, and they can be borrowed.
fn is_plain(container: &Container<'_>) -> bool {
    let attrs = &container.attrs;
    let has_proxy = (attrs.type_from().or(attrs.type_try_from()))
        .or(attrs.type_into())
        .is_some();
    !has_proxy
        && attrs.remote().is_none()
        && !attrs.is_packed()
        && matches!(attrs.identifier(), Identifier::No)
        && matches!(attrs.tag(), TagType::External)
        && container.original.generics.where_clause.is_none()
}

/// A where clause that leaves out the impls of an unsized type, which its name does not give away.
/// Without the `for`, a bound that is false would be an error.
fn if_sized(container: &Container<'_>) -> Option<TokenStream> {
    let last = container.data.all_fields().last()?.ty;
    Some(
        quote!(where for<'__any> Self: ::core::marker::Sized, for<'__any> __Same<#last>: ::core::marker::Sized),
    )
}

fn structure(
    container: &Container<'_>,
    fields: &[Field<'_>],
    lifetime: Option<&Lifetime>,
) -> Option<Items> {
    let names = fields.iter().map(|field| field.attrs.name());
    if fields.iter().any(|field| field.attrs.flatten()) || !are_distinct(names) {
        return None;
    }
    let written: Vec<_> = fields
        .iter()
        .filter(|it| !it.attrs.skip_serializing())
        .collect();
    let names: Vec<_> = written
        .iter()
        .map(|it| written_name(it.attrs.name()))
        .collect();
    let (members, members_mut): (Vec<_>, Vec<_>) = written.iter().copied().map(member).unzip();
    let round_trips = fields.iter().map(|field| round_trips(container, field));
    let inline = inline();
    let project = quote! {
        #inline
        fn part(&self) -> __p::Part<'_, '_> {
            __p::Part::Struct(self)
        }

        #[inline]
        fn round_trips(__depth: __p::u8) -> __p::bool {
            __depth > 0 #(&& #round_trips)*
        }

        #[inline]
        fn as_mut(&mut self) -> __p::Option<&mut dyn __p::Project> {
            __p::Some(self)
        }

        #inline
        fn member(&self, __name: &__p::str) -> __p::Part<'_, '_> {
            match __name {
                #(#names #members,)*
                _ => __p::Part::Absent,
            }
        }

        #inline
        fn member_mut(&mut self, __name: &__p::str) -> __p::Option<&mut dyn __p::Project> {
            match __name {
                #(#names #members_mut,)*
                _ => __p::None,
            }
        }

        #[inline]
        fn member_names(&self) -> &'static [&'static __p::str] {
            &[#(#names),*]
        }

        #[inline]
        fn serialized(&self) -> __p::Option<&dyn __p::Serialized> {
            __p::Writer::<Self>::NEW.serialized(self)
        }
    };

    let attrs = &container.attrs;
    let is_direct = !attrs.deny_unknown_fields() && attrs.default().is_none();
    let values = fields.iter().map(|field| field_value(field, lifetime));
    let Some(values) = values.collect::<Option<Vec<_>>>().filter(|_| is_direct) else {
        return lifetime.is_none().then(|| Items {
            project,
            build: quote!(__p::None),
            fields: None,
        });
    };
    let members = fields.iter().map(|field| &field.member);
    Some(Items {
        project,
        build: quote!(if __from.is_object() { __p::Some(Self { #(#members: #values),* }) } else { __p::None }),
        fields: Some(movable_fields(fields)),
    })
}

/// The arms of `member` and of `member_mut`, after the member's name.
fn member(field: &Field<'_>) -> (TokenStream, TokenStream) {
    let (member, writer) = (&field.member, writer(field));
    let skip = field.attrs.skip_serializing_if();
    if field.attrs.serialize_with().is_some() || (skip.is_some() && standard_skip(field).is_none())
    {
        return (quote!(=> __p::Part::Unknown), quote!(=> __p::None));
    }
    let guard = skip.map(|skip| quote!(if !#skip(&self.#member)));
    (
        quote!(#guard => #writer.part(&self.#member)),
        quote!(#guard => #writer.part_mut(&mut self.#member)),
    )
}

/// The name of the field's `skip_serializing_if`, if that is the standard method of its type, such as
/// `Option::is_none`. Any other function need not exist in a type that is never serialized.
fn standard_skip(field: &Field<'_>) -> Option<String> {
    let mut of = field.ty;
    while let Type::Group(group) = of {
        of = &group.elem;
    }
    let Type::Path(of) = of else {
        return None;
    };
    let mut path = field.attrs.skip_serializing_if()?.path.segments.iter();
    let (method, owner) = (&path.next_back()?.ident, &path.next_back()?.ident);
    let standard = match &*owner.to_string() {
        "Option" => "is_none",
        "BTreeMap" | "BTreeSet" | "HashMap" | "HashSet" | "String" | "Vec" => "is_empty",
        _ => return None,
    };
    (*owner == of.path.segments.last()?.ident && method == standard).then(|| method.to_string())
}

fn round_trips(container: &Container<'_>, field: &Field<'_>) -> TokenStream {
    let attrs = &field.attrs;
    // What is skipped comes back as its default, which only for `None` is sure to be what it was.
    let defaults_to_none = match attrs.default() {
        Default::None => container.attrs.default().is_none(),
        Default::Default => true,
        Default::Path(_) => false,
    };
    let skips_only_none = attrs.skip_serializing_if().is_none()
        || (defaults_to_none && standard_skip(field).is_some_and(|it| it == "is_none"));
    if !is_symmetric(field) || !skips_only_none || !has_one_name(attrs.name()) {
        return quote!(false);
    }
    let writer = writer(field);
    quote!(#writer.round_trips(__depth - 1))
}

/// `None` if only serde can build the field.
fn field_value(field: &Field<'_>, lifetime: Option<&Lifetime>) -> Option<TokenStream> {
    let attrs = &field.attrs;
    let is_borrowed_cow = attrs.deserialize_with().is_some_and(|with| {
        let last = with.path.segments.last();
        last.is_some_and(|segment| segment.ident == "borrow_cow_str")
    });
    if (attrs.deserialize_with().is_some() && !is_borrowed_cow) || attrs.aliases().len() > 1 {
        return None;
    }
    let (name, reader) = (read_name(attrs.name()), reader(field));
    let default = match attrs.default() {
        Default::None => None,
        Default::Default => Some(quote!(#reader.default()?)),
        // The function need not exist in a type that is never deserialized.
        Default::Path(_) => Some(quote!(return __p::None)),
    };
    if attrs.skip_deserializing() {
        return default;
    }
    let default = default.map(|default| quote!(__p::Part::Absent => #default,));
    let build = build_method(field, lifetime)?;
    Some(quote!(match __from.member(#name) { #default __part => #reader.#build(__part)? }))
}

fn movable_fields(fields: &[Field<'_>]) -> TokenStream {
    let fields: Vec<_> = fields
        .iter()
        .filter(|it| !it.attrs.skip_deserializing())
        .collect();
    let names: Vec<_> = fields
        .iter()
        .map(|field| read_name(field.attrs.name()))
        .collect();
    let (types, members) = (
        fields.iter().map(|it| it.ty),
        fields.iter().map(|it| &it.member),
    );
    let inline = inline();
    quote! {
        #inline
        fn field_type(__name: &__p::str) -> __p::Option<::core::any::TypeId> {
            match __name {
                #(#names => __p::Some(::core::any::TypeId::of::<#types>()),)*
                _ => __p::None,
            }
        }

        #inline
        fn field_mut(&mut self, __name: &__p::str) -> __p::Option<&mut dyn ::core::any::Any> {
            match __name {
                #(#names => __p::Some(&mut self.#members),)*
                _ => __p::None,
            }
        }
    }
}

/// A struct that is written as its only field.
fn newtype(fields: &[Field<'_>], lifetime: Option<&Lifetime>) -> Option<Items> {
    let [field] = fields else {
        return None;
    };
    if !is_symmetric(field) || field.attrs.skip_serializing_if().is_some() {
        return None;
    }
    let (member, writer, reader) = (&field.member, writer(field), reader(field));
    let (inline, build) = (inline(), build_method(field, lifetime)?);
    let project = quote! {
        #inline
        fn part(&self) -> __p::Part<'_, '_> {
            #writer.part(&self.#member)
        }

        #[inline]
        fn round_trips(__depth: __p::u8) -> __p::bool {
            __depth > 0 && #writer.round_trips(__depth - 1)
        }

        #[inline]
        fn may_be_null() -> __p::bool {
            #writer.may_be_null()
        }

        #[inline]
        fn as_mut(&mut self) -> __p::Option<&mut dyn __p::Project> {
            #writer.part_mut(&mut self.#member)
        }
    };
    Some(Items {
        project,
        build: quote!(__p::Some(Self { #member: #reader.#build(__from.found()?)? })),
        fields: None,
    })
}

/// An enum whose variants are only names.
fn names(variants: &[Variant<'_>]) -> Option<Items> {
    let is_name = |Variant { attrs, style, .. }: &Variant<'_>| {
        let is_custom = attrs
            .serialize_with()
            .or(attrs.deserialize_with())
            .is_some();
        let is_skipped = attrs.skip_serializing() || attrs.skip_deserializing();
        let has_alias = attrs.aliases().len() > 1;
        matches!(style, Style::Unit) && !(is_custom || is_skipped || has_alias || attrs.untagged())
    };
    let names = || variants.iter().map(|variant| variant.attrs.name());
    if variants.is_empty() || !variants.iter().all(is_name) || !are_distinct(names()) {
        return None;
    }
    let idents: Vec<_> = variants.iter().map(|variant| &variant.ident).collect();
    let (written, read) = (names().map(written_name), names().map(read_name));
    let (inline, round_trips) = (inline(), names().all(has_one_name));
    let project = quote! {
        #inline
        fn part(&self) -> __p::Part<'_, '_> {
            __p::Part::Str(match *self { #(Self::#idents => #written,)* })
        }

        #[inline]
        fn round_trips(_: __p::u8) -> __p::bool {
            #round_trips
        }
    };
    Some(Items {
        project,
        build: quote!(match __from.as_str()? { #(#read => __p::Some(Self::#idents),)* _ => __p::None }),
        fields: None,
    })
}

/// Whether the field is both written and read, each by its type's own impl.
fn is_symmetric(Field { attrs, .. }: &Field<'_>) -> bool {
    let is_custom = attrs
        .serialize_with()
        .or(attrs.deserialize_with())
        .is_some();
    !(is_custom || attrs.skip_serializing() || attrs.skip_deserializing())
}

/// `None` for a field that borrows and holds a tuple. Another item of that may be `'static`, and
/// lending to it would not compile.
fn build_method(field: &Field<'_>, lifetime: Option<&Lifetime>) -> Option<TokenStream> {
    let is_borrow = |token: &TokenTree| match (token, lifetime) {
        (TokenTree::Ident(word), Some(lifetime)) => *word == lifetime.ident || word == "Self",
        _ => false,
    };
    let is_tuple = |token: &TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Parenthesis,
        _ => false,
    };
    let tokens = field.ty.to_token_stream();
    if has(tokens.clone(), &is_borrow) {
        (!has(tokens, &is_tuple)).then(|| quote!(lend))
    } else {
        Some(quote!(build))
    }
}

fn has(tokens: TokenStream, is_wanted: &dyn Fn(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| {
        is_wanted(&token) || matches!(token, TokenTree::Group(it) if has(it.stream(), is_wanted))
    })
}

fn are_distinct<'n>(mut names: impl Iterator<Item = &'n MultiName>) -> bool {
    let (mut written, mut read) = (HashSet::new(), HashSet::new());
    names.all(|name| written.insert(written_name(name)) && read.insert(read_name(name)))
}

fn has_one_name(name: &MultiName) -> bool {
    written_name(name) == read_name(name)
}

fn written_name(name: &MultiName) -> &str {
    &name.serialize_name().value
}

fn read_name(name: &MultiName) -> &str {
    &name.deserialize_name().value
}

fn writer(Field { ty, .. }: &Field<'_>) -> TokenStream {
    quote!(__p::Writer::<#ty>::NEW)
}

fn reader(Field { ty, .. }: &Field<'_>) -> TokenStream {
    quote!(__p::Reader::<#ty>::NEW)
}

/// A debug build gains nothing from inlining, and would take longer.
fn inline() -> TokenStream {
    quote!(#[cfg_attr(not(debug_assertions), inline(always))])
}
