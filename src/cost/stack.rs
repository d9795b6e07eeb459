//! Layers and their formats, so that one set of formulas serves the target model and its drafter.

use crate::catalog::{Attention, Checkpoint, Ffn};
use crate::deployment::{Deployment, Worker};

#[derive(Clone)]
pub struct Stack {
    pub hidden: f64,
    /// That of its output head.
    pub vocab: f64,
    pub attention: Vec<Attention>,
    pub ffn: Vec<Ffn>,
    pub formats: Checkpoint,
}

impl Stack {
    pub fn target(deployment: &Deployment) -> Self {
        let Deployment { model, checkpoint, .. } = deployment;
        Self {
            hidden: model.hidden.into(),
            vocab: model.vocab.into(),
            attention: model.attention.clone(),
            ffn: model.ffn.clone(),
            formats: Checkpoint { id: String::new(), also: Vec::new(), ..*checkpoint },
        }
    }

    pub fn draft(deployment: &Deployment, worker: &Worker) -> Option<Self> {
        let drafter = worker.draft.as_ref()?.drafter.as_ref().filter(|drafter| drafter.layers > 0)?;
        let (attention, ffn, formats) = deployment.model.draft_model(drafter, &deployment.checkpoint);
        Some(Self {
            hidden: drafter.hidden.unwrap_or(deployment.model.hidden).into(),
            vocab: drafter.vocab.unwrap_or(deployment.model.vocab).into(),
            attention,
            ffn,
            formats,
        })
    }

    pub fn layers(&self) -> f64 {
        self.attention.iter().map(|group| f64::from(group.layers())).sum()
    }
}
