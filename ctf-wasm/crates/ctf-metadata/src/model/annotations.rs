//! What the JSON dialects say about a class that decoding does not need.

use std::sync::Arc;

/// The description of a trace, or of a class of clocks, streams, events or fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotations {
    /// Who chose its name.
    pub namespace: Option<String>,
    /// Its name.
    pub name: Option<String>,
    /// What tells it from others of the same namespace and name.
    pub uid: Option<String>,
    /// For a blob, what its bytes are.
    pub media_type: Option<String>,
    /// The producer's own attributes, as the text of a JSON object.
    pub attributes: Option<String>,
}

impl Annotations {
    /// For all the uses of a type, unless there is nothing to say.
    pub(crate) fn shared(self) -> Option<Arc<Self>> {
        (self != Self::default()).then(|| Arc::new(self))
    }
}
