//! The shapes of the standard library's types.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use super::{Depth, Described, Form, Shape};
use crate::Value;

macro_rules! leaves {
    ($($form:ident: $($type:ty),*;)*) => {$($(
        impl Shape for $type {
            const IS_DERIVED: bool = false;
            type At<D: Depth> = Self;
        }

        impl<D: Depth> Described<D> for $type {
            const WRITTEN: &'static Form = &Form::$form;
            const READ: &'static Form = &Form::$form;
        }
    )*)*};
}

leaves! {
    Unknown: Value, serde_json::Value;
    Null: ();
    Bool: bool;
    Integer: i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize;
    Number: f32, f64;
    String: char, str, String, std::path::Path, std::path::PathBuf;
}

macro_rules! containers {
    ($($form:ident: $([$($parameters:tt)*] $type:ty),*;)*) => {$($(
        impl<T: Shape, $($parameters)*> Shape for $type {
            const IS_DERIVED: bool = T::IS_DERIVED;
            type At<D: Depth> = Self;
        }

        impl<D: Depth, T: Shape, $($parameters)*> Described<D> for $type {
            const WRITTEN: &'static Form = &Form::$form(<T::At<D>>::WRITTEN);
            const READ: &'static Form = &Form::$form(<T::At<D>>::READ);
        }
    )*)*};
}

containers! {
    Optional: [] Option<T>;
    List: [] [T], [const N: usize] [T; N], [] Vec<T>, [] VecDeque<T>, [] LinkedList<T>,
        [] BinaryHeap<T>, [] BTreeSet<T>, [S] HashSet<T, S>;
    Map: [K] BTreeMap<K, T>, [K, S] HashMap<K, T, S>;
}

macro_rules! pointers {
    ($($type:ty $(: $bound:ident)?),*) => {$(
        impl<T: Shape + ?Sized $(+ $bound)?> Shape for $type {
            const IS_DERIVED: bool = T::IS_DERIVED;
            type At<D: Depth> = T::At<D>;
        }
    )*};
}

pointers!(&T, Box<T>, Rc<T>, Arc<T>, Cow<'_, T>: ToOwned);

macro_rules! tuples {
    ($(($($item:ident)*))*) => {$(
        impl<$($item: Shape),*> Shape for ($($item,)*) {
            const IS_DERIVED: bool = $($item::IS_DERIVED)||*;
            type At<D: Depth> = Self;
        }

        impl<D: Depth, $($item: Shape),*> Described<D> for ($($item,)*) {
            const WRITTEN: &'static Form = &Form::Tuple(&[$(<$item::At<D>>::WRITTEN),*]);
            const READ: &'static Form = &Form::Tuple(&[$(<$item::At<D>>::READ),*]);
        }
    )*};
}

tuples!((T) (T U) (T U V) (T U V W) (T U V W X) (T U V W X Y));
