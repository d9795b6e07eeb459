//! A worker's pools in host memory, in the terms of the settings that size them.

use super::fault::{Fault, Severity};
use super::rule::Subject;
use crate::cost::host_memory::per_gpu;
use crate::deployment::{HostPool, HostSize};
use crate::units::Bytes;

/// One pool, with what it takes for each GPU.
pub struct Pool<'a> {
    subject: &'a Subject<'a>,
    pub pool: &'a HostPool,
    pub size: Bytes,
}

impl<'a> Pool<'a> {
    pub fn largest(subject: &'a Subject<'a>, wanted: impl Fn(&HostPool) -> bool) -> Option<Self> {
        let (ledger, host) = (&subject.sized.ledger, &subject.sized.host);
        let pools = subject.worker.host_pools.iter().filter(|pool| wanted(pool));
        let sized =
            pools.map(|pool| Self { subject, pool, size: per_gpu(pool, ledger, host.gpus, host.limit) });
        sized.max_by(|a, b| a.size.0.total_cmp(&b.size.0))
    }

    /// Whether the size follows the GPU's pool, and so is only as well known as that.
    pub fn is_estimated(&self) -> bool {
        matches!(self.pool.size, HostSize::TimesGpuPool(_) | HostSize::TimesGpuPoolWithin(..))
    }

    /// "set NAME to VALUE" for a size for each GPU, rounded down in the setting's own unit.
    pub fn set_to(&self, size: Bytes) -> String {
        let ((unit, suffix), sized) = (self.pool.unit, self.subject.sized);
        let value = match self.pool.size {
            HostSize::PerGpu(_) => (size / unit).floor(),
            HostSize::PerNode(_) => (size * f64::from(sized.host.gpus) / unit).floor(),
            HostSize::TimesGpuPool(_) | HostSize::TimesGpuPoolWithin(..) => {
                (10.0 * (size / sized.ledger.kv)).floor() / 10.0
            }
        };
        format!("set {} to {value}{suffix}", self.pool.origin.name)
    }

    pub fn fault(&self, severity: Severity, message: String, fix: String) -> Fault {
        let at = self.pool.origin.at.as_ref().unwrap_or(&self.subject.worker.at);
        Fault::new(severity, at.clone(), message, fix)
    }
}
