//! The page's engine: a guest's sitting and connection, built for WebAssembly. The script in `page/` draws each `view`,
//! keeps the saves, and passes on taps. This file is all that the script can call.

mod driver;
mod ending;
mod view;

use alloy::primitives::B256;
use serde::Deserialize;
use tokio::sync::mpsc;
use wasm_bindgen::prelude::*;

use self::driver::Tap;
use crate::rules::machine::Save;
use crate::rules::name::Name;

#[wasm_bindgen]
extern "C" {
    /// The script's side.
    pub type Page;

    /// Takes a list of `Save` as JSON. Gives false, and saves nothing, if another tab has taken the sitting over.
    #[wasm_bindgen(method, catch)]
    async fn save(this: &Page, saves: String) -> Result<JsValue, JsValue>;

    /// Takes the view as JSON.
    #[wasm_bindgen(method)]
    fn draw(this: &Page, view: &str);
}

#[derive(Deserialize)]
struct Request {
    ticket: String,
    /// In place of the ticket's relays.
    relay: Option<String>,
    name: Name,
    identity_key: B256,
    watches: bool,
    saved: Vec<Save>,
}

/// A sitting that is under way.
#[wasm_bindgen]
pub struct Seat(mpsc::UnboundedSender<Tap>);

#[wasm_bindgen]
impl Seat {
    /// Dials the host. `request` is JSON.
    #[wasm_bindgen(constructor)]
    pub fn new(page: Page, request: &str) -> Result<Self, JsError> {
        let (taps, to_driver) = mpsc::unbounded_channel();
        wasm_bindgen_futures::spawn_local(driver::run(page, serde_json::from_str(request)?, to_driver));
        Ok(Self(taps))
    }

    /// `choice` is a move, a place in a wall, or 1 for yes.
    pub fn answer(&self, question: u32, choice: u8) {
        let _ = self.0.send(Tap::Answer { question, choice });
    }

    pub fn leave(&self) {
        let _ = self.0.send(Tap::Leave);
    }
}

/// Gives the name as it will be signed.
#[wasm_bindgen(js_name = checkName)]
pub fn check_name(typed: &str) -> Result<String, JsError> {
    Ok(Name::typed(typed)?.to_string())
}

/// Rows of `#` for a dark square and a space for a light one, with the margin that a camera needs.
#[wasm_bindgen(js_name = qrCode)]
pub fn qr_code(link: &str) -> Result<String, JsError> {
    let code = qrcode::QrCode::new(link).map_err(|why| JsError::new(&why.to_string()))?;
    Ok(code.render::<char>().dark_color('#').light_color(' ').build())
}
