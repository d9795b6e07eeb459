//! The fields of one JSON object, which remember whether they were read.

use std::cell::RefCell;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::source::{File, Span};

use crate::catalog::file::line_with;
use crate::catalog::model::LARGEST_DIMENSION as LARGEST;

/// Words in the names of fields that change neither memory nor work: tokens, sampling, training, numerics.
const IRRELEVANT: &str = "act activation alpha architectures attentions aux bad beam beams bias \
    coef dropout dtype early eps exponential func id2label \
    initial initializer interleave iters label2id legacy length limit map method norm path penalty \
    placeholder prefix pretraining problem pruned remove renormalize return rope rotary router sample \
    scores scoring suppress task temperature theta token tokenizer torchscript version";
/// More such fields, whose words also occur in names that matter.
const IRRELEVANT_NAMES: &str = "chunk_size_feed_forward ep_size ignore_index max_window_layers mla_use_nope \
    model_type n_group no_repeat_ngram_size num_expert_group qk_head_dim num_hash_layers routed_scaling_factor \
    top_k top_p topk_group use_cache encoder_no_repeat_ngram_size typical_p use_grouped_topk";

pub struct Fields<'a> {
    file: &'a Arc<File>,
    values: &'a Map<String, Value>,
    read: RefCell<Vec<&'static str>>,
}

impl<'a> Fields<'a> {
    pub fn new(file: &'a Arc<File>, values: &'a Map<String, Value>) -> Self {
        Self { file, values, read: RefCell::default() }
    }

    /// Takes the spellings of one field, separated by spaces. The first that is set wins.
    fn entry(&self, names: &'static str) -> Option<(&'static str, &'a Value)> {
        self.read.borrow_mut().extend(names.split(' '));
        names.split(' ').find_map(|name| Some((name, self.values.get(name).filter(|v| !v.is_null())?)))
    }

    fn typed<T>(
        &self,
        names: &'static str,
        kind: &str,
        convert: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let convert =
            |(name, value)| convert(value).ok_or_else(|| self.error(name, &format!("must be {kind}")));
        self.entry(names).map(convert).transpose()
    }

    pub fn get(&self, names: &'static str) -> Option<&'a Value> {
        self.entry(names).map(|(_, value)| value)
    }

    pub fn optional(&self, names: &'static str) -> Result<Option<u32>> {
        self.typed(names, &format!("a whole number up to {LARGEST}"), count)
    }

    pub fn size(&self, names: &'static str) -> Result<u32> {
        let name = names.split(' ').next().unwrap_or(names);
        self.optional(names)?
            .filter(|size| *size > 0)
            .ok_or_else(|| self.error(name, "is needed, and must be above zero"))
    }

    pub fn flag(&self, names: &'static str) -> Result<Option<bool>> {
        self.typed(names, "true or false", Value::as_bool)
    }

    pub fn numbers(&self, names: &'static str) -> Result<Option<Vec<u32>>> {
        self.typed(names, "a list of whole numbers", |value| value.as_array()?.iter().map(count).collect())
    }

    pub fn words(&self, names: &'static str) -> Result<Option<Vec<&'a str>>> {
        self.typed(names, "a list of names", |value| value.as_array()?.iter().map(Value::as_str).collect())
    }

    pub fn section(&self, names: &'static str) -> Result<Option<Self>> {
        self.typed(names, "an object", |value| Some(Self::new(self.file, value.as_object()?)))
    }

    pub fn error(&self, name: &str, cause: &str) -> Error {
        Error::at(&line_with(self.file, &format!("\"{name}\"")), format!("`{name}` {cause}"))
    }

    pub fn top(&self) -> Span {
        Span::new(self.file, 1)
    }

    /// Fields that are set, were never read, and may matter.
    pub fn unread(&self) -> Vec<String> {
        let read = self.read.borrow();
        let irrelevant = |name: &str| {
            IRRELEVANT_NAMES.split(' ').any(|known| known == name)
                || name.split('_').any(|word| IRRELEVANT.split(' ').any(|known| known == word))
        };
        let is_set =
            |value: &Value| !value.is_null() && *value != false && *value != Value::Array(Vec::new());
        let unread =
            self.values.iter().filter(|(name, value)| is_set(value) && !read.contains(&name.as_str()));
        unread.map(|(name, _)| name).filter(|name| !irrelevant(name)).cloned().collect()
    }
}

fn count(value: &Value) -> Option<u32> {
    u32::try_from(value.as_u64()?).ok().filter(|count| *count <= LARGEST)
}
