//! The params of generated models, for the `serde` feature. Generated code cannot see this crate's features, so it
//! calls a macro that does.

/// Stores a params struct by its fields. An array goes as a vector, since serde has only short arrays.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! params_with_serde {
    ($params:ident { $($field:ident: $stored:ty),* $(,)? }) => {
        const _: () = {
            use $crate::internal::serde::{self, Deserialize, Deserializer, Serialize, Serializer};

            #[derive(Serialize, Deserialize)]
            #[serde(crate = "serde", deny_unknown_fields)]
            struct Stored<T: $crate::Real> {
                $($field: $stored,)*
            }

            impl<T: $crate::Real + Serialize> Serialize for $params<T> {
                fn serialize<S: Serializer>(&self, serializer: S) -> ::core::result::Result<S::Ok, S::Error> {
                    Stored::<T> { $($field: self.$field.into(),)* }.serialize(serializer)
                }
            }

            impl<'de, T: $crate::Real + Deserialize<'de>> Deserialize<'de> for $params<T> {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> ::core::result::Result<Self, D::Error> {
                    Stored::<T>::deserialize(deserializer).map(|stored| Self { $($field: stored.$field.into(),)* })
                }
            }
        };
    };
}

/// Nothing, without the feature.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! params_with_serde {
    ($($ignored:tt)*) => {};
}
