//! Opening a host's door, and telling the host what to give the others: a line, and for a page its link and QR code.

use console::style;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use super::{Preferences, say_who_learns_address};
use crate::cli::context::Context;
use crate::cli::report::mentions;
use crate::cli::ui::Stream;
use crate::net::Door;
use crate::net::page::{Links, Page};
use crate::rules::invitation::Proposal;
use crate::{Error, Result};

pub struct Entrance {
    pub door: Door,
    links: Option<Links>,
    is_knock_out: bool,
}

impl Entrance {
    pub async fn open(
        context: &Context,
        opening: impl Future<Output = Result<Door>>,
        page: Option<&Page>,
        terms: &Proposal,
        Preferences { route, identity, .. }: &Preferences,
    ) -> Result<Self> {
        let is_served = matches!(page, Some(Page::Served(_)));
        say_who_learns_address(&context.ui, route, |_| is_served);
        let door = context.stop.run_until_cancelled(opening).await.ok_or_else(|| Error::failed("interrupted"))?;
        let door = door.map_err(|error| {
            error.with_hint(if is_served {
                "another program may have this port for UDP, or this machine's address may have changed"
            } else {
                "on one machine or one network, add --direct; or name another relay with --relay"
            })
        })?;
        if door.ticket.addresses.iter().any(|address| address.ip().is_loopback()) {
            context.ui.warn("this machine is on no network, so the ticket works only on this machine");
        } else if route.is_direct {
            mentions::wsl_nat(&context.ui, if is_served { "use --page" } else { "leave out --direct" });
        }
        let links = page.map(|page| page.open(&door.ticket, &identity.name, terms));
        if context.choices.json {
            // stdout has one document, which comes only at the end.
            let link = links.as_ref().map(|links| &links.player);
            let line = serde_json::json!({"ticket": door.ticket.to_string(), "link": link});
            context.ui.write(Stream::News, format!("{line}\n"));
        }
        Ok(Self { door, links, is_knock_out: matches!(terms, Proposal::KnockOut(_)) })
    }

    /// It is written as it is and never wrapped, so that each line can be copied whole. The QR code comes last, so that a
    /// short screen still has it.
    pub fn way_to_join(&self) -> String {
        let whom = if self.is_knock_out { "every player" } else { "your friend" };
        let mut text = format!("Send {whom} this line:\n\nrps join {}\n\n", self.door.ticket);
        if let Some(Links { player, projector }) = &self.links {
            text += &format!(
                "Anyone can also scan this code, open its link, or give that to `rps join`:\n{}{player}\n",
                qr_code(player)
            );
            if self.is_knock_out {
                text += &format!("For a projector: {projector}\n");
            }
        }
        text
    }
}

/// The light squares are the ones that are drawn, in white on black, so that the code is right on any background. A link
/// that is too long for a code gets none.
fn qr_code(link: &str) -> String {
    let Ok(code) = QrCode::with_error_correction_level(link, EcLevel::L) else { return String::new() };
    let drawn = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    // Half of the margin above and below is left out, so that a lobby fits 24 rows.
    let lines = drawn.lines().skip(1).take(drawn.lines().count() - 2);
    lines.map(|line| format!("{}\n", style(line).for_stderr().white().bright().on_black())).collect()
}
