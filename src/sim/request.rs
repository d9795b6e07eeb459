//! One request on its way through the servers.

#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// The conversation or client that sent it, and the key of its prefix in the caches.
    pub sender: usize,
    pub input: u32,
    /// Leading tokens that an ideal cache would hold.
    pub reused: u32,
    pub output: u32,
    pub sent: f64,
    pub first_token: Option<f64>,
    /// Tokens still to prefill before it decodes.
    pub to_prefill: u32,
    pub generated: u32,
    pub blocks: u32,
    /// When its prefix will have arrived from host memory.
    pub ready: f64,
}

impl Request {
    pub fn context(&self) -> u32 {
        self.input + self.generated
    }
}
