//! The reads that tasks have made of one block. Those that are missing are fetched together, in few requests.

use std::collections::{BTreeMap, BTreeSet};

use alloy::primitives::{Address, B256, Bytes};
use futures_util::future::join_all;

use super::Halt;
use crate::Result;
use crate::chain::node::{BackupAnswer, Chain, Head, Query};

/// Answers by question, and the questions that have none yet.
struct ReadCache<Q, A> {
    answers: BTreeMap<Q, A>,
    missing: BTreeSet<Q>,
}

impl<Q, A> Default for ReadCache<Q, A> {
    fn default() -> Self {
        Self { answers: BTreeMap::new(), missing: BTreeSet::new() }
    }
}

impl<Q: Ord, A: Clone> ReadCache<Q, A> {
    fn get(&mut self, question: Q) -> Result<A, Halt> {
        if let Some(answer) = self.answers.get(&question) {
            return Ok(answer.clone());
        }
        self.missing.insert(question);
        Err(Halt::Missing)
    }

    async fn fetch<F: Future<Output = A>>(&mut self, ask: impl Fn(Q) -> F)
    where
        Q: Clone,
    {
        let questions = std::mem::take(&mut self.missing);
        let answers = join_all(questions.iter().cloned().map(ask)).await;
        self.answers.extend(questions.into_iter().zip(answers));
    }
}

#[derive(Default)]
pub struct BlockReads {
    pub head: Head,
    /// By the block to read at, and the query.
    views: ReadCache<(u64, Query), Result<Bytes>>,
    mined_count: ReadCache<(), Result<u64>>,
    hashes: ReadCache<u64, Option<B256>>,
    backup_answers: ReadCache<(u64, Query), Vec<(String, BackupAnswer)>>,
}

impl BlockReads {
    pub fn at(head: Head) -> Self {
        Self { head, ..Self::default() }
    }

    pub fn view(&mut self, query: &Query) -> Result<Bytes, Halt> {
        self.views.get((self.head.number, query.clone()))?.map_err(Halt::Retry)
    }

    /// `None` if the node no longer has that block's state.
    pub fn earlier_view(&mut self, query: &Query, block: u64) -> Result<Option<Bytes>, Halt> {
        Ok(self.views.get((block, query.clone()))?.ok())
    }

    pub fn mined_count(&mut self) -> Result<u64, Halt> {
        self.mined_count.get(())?.map_err(Halt::Retry)
    }

    pub fn hash_of(&mut self, block: u64) -> Result<Option<B256>, Halt> {
        self.hashes.get(block)
    }

    pub fn backup_answers(&mut self, query: &Query, block: u64) -> Result<Vec<(String, BackupAnswer)>, Halt> {
        self.backup_answers.get((block, query.clone()))
    }

    pub async fn fetch_missing(&mut self, chain: &Chain, account: Address) {
        let head = self.head.number;
        let optional = &chain.optional();
        let mut by_block: BTreeMap<u64, Vec<Query>> = BTreeMap::new();
        for (block, query) in std::mem::take(&mut self.views.missing) {
            by_block.entry(block).or_default().push(query);
        }
        let views = async {
            for (block, queries) in by_block {
                let answers = if block == head { chain } else { optional }.read_many(&queries, block).await;
                for (place, query) in queries.into_iter().enumerate() {
                    let answer = answers.as_ref().map(|answers| answers[place].clone()).map_err(Clone::clone);
                    self.views.answers.insert((block, query), answer);
                }
            }
        };
        tokio::join!(
            views,
            self.mined_count.fetch(|()| chain.mined_count(account, head)),
            self.hashes.fetch(|block| async move { optional.hash_of(block).await.ok() }),
            self.backup_answers.fetch(|(block, query)| async move { chain.ask_every_endpoint(&query, block).await }),
        );
    }
}
