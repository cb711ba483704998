//! The built page, which the binary embeds. `scripts/page` rebuilds it.

use std::io::Read;

use alloy::primitives::keccak256;
use flate2::Compression;
use flate2::read::GzEncoder;
use hyper::body::Bytes;

const SCRIPT: &str = "text/javascript";
/// Each file's path, type and bytes. No request ever touches the disk.
const FILES: [(&str, &str, &[u8]); 6] = [
    ("/", "text/html; charset=utf-8", include_bytes!("../../../page/built/index.html")),
    ("/icon.svg", "image/svg+xml", include_bytes!("../../../page/built/icon.svg")),
    ("/page.css", "text/css", include_bytes!("../../../page/built/page.css")),
    ("/page.js", SCRIPT, include_bytes!("../../../page/built/page.js")),
    ("/engine.js", SCRIPT, include_bytes!("../../../page/built/engine.js")),
    ("/engine_bg.wasm", "application/wasm", include_bytes!("../../../page/built/engine_bg.wasm")),
];

/// Every response shares these bytes, so a client that never reads holds no memory.
pub struct File {
    pub path: &'static str,
    pub content_type: &'static str,
    pub plain: Bytes,
    pub gzipped: Bytes,
    /// With this, a reload downloads nothing.
    pub entity_tag: String,
}

pub fn compress_all() -> std::io::Result<Vec<File>> {
    let compress = |(path, content_type, plain): (_, _, &'static [u8])| {
        let mut gzipped = Vec::new();
        GzEncoder::new(plain, Compression::default()).read_to_end(&mut gzipped)?;
        let entity_tag = format!("W/\"{:x}\"", keccak256(plain));
        Ok(File { path, content_type, plain: plain.into(), gzipped: gzipped.into(), entity_tag })
    };
    FILES.into_iter().map(compress).collect()
}
