//! A worker's pools in host memory, in the terms of the settings that size them.

use super::fault::{Fault, Severity};
use super::rule::Subject;
use crate::deployment::{HostPool, HostSize};
use crate::tune::memory::in_own_unit;
use crate::units::Bytes;

/// One pool, with what it takes for each GPU.
pub struct Pool<'a> {
    subject: &'a Subject<'a>,
    pub pool: &'a HostPool,
    pub size: Bytes,
}

impl<'a> Pool<'a> {
    pub fn largest(subject: &'a Subject<'a>, wanted: impl Fn(&HostPool) -> bool) -> Option<Self> {
        let pools = subject.worker.host_pools.iter().filter(|pool| wanted(pool));
        let sized = pools.map(|pool| Self { subject, pool, size: subject.sized.host_pool(pool) });
        sized.max_by(|a, b| a.size.0.total_cmp(&b.size.0))
    }

    /// Whether the size follows the GPU's pool, and so is only as well known as that.
    pub fn is_estimated(&self) -> bool {
        matches!(self.pool.size, HostSize::TimesGpuPool(_) | HostSize::TimesGpuPoolWithin(..))
    }

    /// "set NAME to VALUE" for a size for each GPU, rounded down in the setting's own unit.
    pub fn set_to(&self, size: Bytes) -> String {
        let value = in_own_unit(size, self.pool, self.subject.sized);
        format!("set {} to {value}{}", self.pool.origin.name, self.pool.unit.suffix)
    }

    pub fn fault(&self, severity: Severity, message: String, fix: String) -> Fault {
        let at = self.pool.origin.at.as_ref().unwrap_or(&self.subject.worker.at);
        Fault::new(severity, at.clone(), message, fix)
    }
}
