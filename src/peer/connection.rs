//! One connection to a peer: a single stream, with a line of JSON for each message.

use iroh::endpoint::{RecvStream, SendStream};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::{Carrier, Message};

/// The newline included.
const MAX_MESSAGE_BYTES: u64 = 1024;

pub struct Connection {
    quic: iroh::endpoint::Connection,
    pub writer: Writer,
    pub reader: Reader,
}

pub struct Writer(SendStream);

pub struct Reader(BufReader<RecvStream>);

impl Connection {
    /// For the side that dialled.
    pub async fn open(quic: iroh::endpoint::Connection) -> Option<Self> {
        let stream = quic.open_bi().await.ok()?;
        Some(Self::over(quic, stream))
    }

    /// For the side that answered.
    pub async fn accept(quic: iroh::endpoint::Connection) -> Option<Self> {
        let stream = quic.accept_bi().await.ok()?;
        Some(Self::over(quic, stream))
    }

    fn over(quic: iroh::endpoint::Connection, (sending, receiving): (SendStream, RecvStream)) -> Self {
        Self { quic, writer: Writer(sending), reader: Reader(BufReader::new(receiving)) }
    }

    pub fn remote_id(&self) -> iroh::EndpointId {
        self.quic.remote_id()
    }

    /// Carries messages both ways, until the connection breaks or brings something that is not a message.
    pub async fn carry<M: Message>(mut self, carrier: &Carrier<M>) {
        carrier.set_connected(true);
        let receiving = async {
            while let Some(message) = self.reader.read().await {
                carrier.deliver(message).await;
            }
        };
        tokio::select! {
            () = receiving => {}
            _ = self.writer.keep_sending(carrier) => {}
        }
        self.quic.close(0u8.into(), b"");
        carrier.set_connected(false);
    }
}

impl Writer {
    /// `None` if the connection has broken.
    pub async fn write(&mut self, message: &impl Message) -> Option<()> {
        let line = format!("{}\n", serde_json::to_value(message).ok()?);
        self.0.write_all(line.as_bytes()).await.ok()
    }

    /// Sends each outgoing message once. It returns only when the connection has broken.
    async fn keep_sending<M: Message>(&mut self, carrier: &Carrier<M>) -> Option<()> {
        let mut outgoing = carrier.outgoing();
        let mut sent = Vec::new();
        loop {
            let due = outgoing.borrow_and_update().clone();
            for message in due.iter().filter(|message| !sent.contains(*message)) {
                self.write(message).await?;
            }
            // A list that is empty for a while must not make the same messages go out twice.
            if !due.is_empty() {
                sent = due;
            }
            outgoing.changed().await.ok()?;
        }
    }
}

impl Reader {
    /// `None` if the connection has broken, or the next line is too long or is not a message.
    pub async fn read<M: Message>(&mut self) -> Option<M> {
        let mut line = Vec::new();
        (&mut self.0).take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line).await.ok()?;
        serde_json::from_slice(line.strip_suffix(b"\n")?).ok()
    }
}
