// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// @title Wagers on rock-paper-scissors, or on any odd number of moves
/// @notice Two players each stake the same sum with a commitment, then reveal. The contract pays the winner.
///
/// Moves are numbered from 0. With N moves, `a` beats `b` when `(a - b) mod N` is in `1..=(N-1)/2`.
/// A commitment is `keccak256(abi.encodePacked(uint8(move), nonce))`, with `nonce` a string's bytes.
/// Match `k` has the indices `2k` (the host, who offered) and `2k + 1` (the guest, who joined).
///
/// With stake `s`, `fee = 2s * feeBps / 10000` and `bond = s * bondBps / 10000`, both rounded down:
///
/// | ending                 | winner          | loser | owner |
/// |------------------------|-----------------|-------|-------|
/// | both revealed, decided | 2s - fee - bond | bond  | fee   |
/// | forfeit                | 2s - fee        | 0     | fee   |
/// | tie or refund          | s               | s     | 0     |
///
/// A payment gets 50,000 gas. If it fails it becomes `credit`, so no recipient can block a settlement.
///
/// The owner can collect the fees and hand that right over, and has no other power. There is no proxy and no
/// pause, and no setting can change.
///
/// Known limits:
/// - A nonce that is short, or was revealed before, gives the move away. Use 32 fresh random bytes.
/// - A player kept off the chain for the whole reveal window forfeits.
/// - A reveal is public even if it fails. If a reorg undoes the pairing after it, the offer can be beaten.
/// - `makeAmove` can be mined long after it was sent. `makeAmoveWith` bounds that.
/// - A bond worth less than a reveal's gas does not move a loser to reveal.
/// - Two accounts of one person can farm points.
/// - Ether forced in, by `selfdestruct` or as a block reward, stays for ever.
/// - Block numbers are assumed to stay under 2^39.
interface IRockPaperScissors {
    /// @notice How a match stands for one seat. `lose`, `tie`, `win` and `refunded` are final, and appear only once
    /// the money has moved. `bad` was never issued. `wait` has no opponent yet. `opponent_not_showed` holds while
    /// the opponent's move is hidden, and `not_showed` when only one's own is.
    enum Result {
        lose,
        tie,
        win,
        bad,
        wait,
        opponent_not_showed,
        not_showed,
        refunded
    }

    /// @notice The constructor's arguments, in order. With the creation code they give the CREATE2 address.
    /// @param firstOwner The owner at deployment; not zero.
    /// @param moves An odd number, 3 to 255, of distinct names of 1 to 32 bytes.
    /// @param feeBps The owner's share of a decided pot; at most 1000.
    /// @param bondBps The share of a stake that a loser gets back by revealing; at most 5000.
    /// @param moveTimeOut Blocks to reveal in, counted from the pairing; at least 1.
    /// @param offerTimeOut Blocks for which `makeAmove` waits for an opponent; at least 1.
    /// @param minStake The smallest stake in wei; at least 1.
    struct Settings {
        address firstOwner;
        string[] moves;
        uint16 feeBps;
        uint16 bondBps;
        uint32 moveTimeOut;
        uint32 offerTimeOut;
        uint96 minStake;
    }

    /// @notice One match. Each pair holds the host's value, then the guest's. Of a settled match only `index`,
    /// `moves` and `results` remain; the rest is zero.
    /// @param index The host's index.
    /// @param players Until the pairing, the guest is the opponent whom a private offer names, or zero.
    /// @param stake What each player stakes.
    /// @param deadline The last block in which to join an offer, or to reveal in a paired match.
    /// @param commitments The guest's is zero until the pairing.
    /// @param moves 255 while hidden.
    /// @param results What `seeAmove` answers.
    struct Match {
        uint256 index;
        address[2] players;
        uint96 stake;
        uint40 deadline;
        bytes32[2] commitments;
        uint8[2] moves;
        Result[2] results;
    }

    /// @notice `addr` committed to a move. An odd `index` is a pairing, at the stake of the offer `index - 1`.
    event MakeAmove(address indexed addr, uint256 index);
    /// @notice The terms of a new offer. `opponent` is zero in the open queue.
    event Offered(uint256 indexed index, address opponent, uint256 stake, uint256 deadline);
    /// @notice The seat `index` revealed `move`.
    event Shown(uint256 indexed index, uint8 move);
    /// @notice The match whose host has `index` ended. The sums were paid, unless `Credited` follows.
    event Settled(uint256 indexed index, uint256 hostPayout, uint256 guestPayout, uint256 fee);
    /// @notice A payment to `account` failed and became credit.
    event Credited(address indexed account, uint256 amount);
    /// @notice `account` had all its credit paid to `to`.
    event Withdrawn(address indexed account, address to, uint256 amount);
    /// @notice The fees went to `owner`. They were paid, unless `Credited` follows.
    event Collected(address indexed owner, uint256 amount);
    /// @notice `newOwner` may now accept ownership.
    event OwnershipTransferStarted(address indexed previousOwner, address indexed newOwner);
    /// @notice Ownership changed hands. At deployment `previousOwner` is zero.
    event OwnershipTransferred(address indexed previousOwner, address indexed newOwner);

    /// @notice The moves are not an odd number, 3 to 255, of distinct names of 1 to 32 bytes.
    error BadMoves();
    /// @notice The fee, the bond, a time-out or the minimum stake is out of range.
    error BadSettings();
    /// @notice The zero address cannot be the first owner or receive a withdrawal.
    error ZeroAddress();
    /// @notice Ether is accepted only as a stake.
    error PlainTransfer();
    /// @notice The stake is under the minimum, or over `type(uint96).max`.
    error StakeOutOfRange();
    /// @notice The transaction was mined after its `mineBy` block.
    error MinedTooLate();
    /// @notice A player named themselves as opponent.
    error SelfOpponent();
    /// @notice The live offer in this queue is the caller's own.
    error OwnOffer();
    /// @notice The commitment equals the opponent's. A copy could force a tie.
    error CopiedCommitment();
    /// @notice `offerBlocks` was 0 and the queue has no live offer.
    error NoOffer();
    /// @notice The index was never issued.
    error UnknownIndex();
    /// @notice The match has ended.
    error AlreadySettled();
    /// @notice Nobody has joined the offer, so there is nothing to reveal to.
    error NotPaired();
    /// @notice The offer was joined, so it cannot be taken back.
    error AlreadyPaired();
    /// @notice This seat has revealed.
    error AlreadyShown();
    /// @notice The nonce opens the commitment to no move.
    error WrongNonce();
    /// @notice The last block to reveal in was `deadline`.
    error TooLate(uint256 deadline);
    /// @notice A claim is possible only after block `deadline`.
    error TooEarly(uint256 deadline);
    /// @notice The call is reserved for the offer's host, the owner or the pending owner.
    error NotAllowed();
    /// @notice The caller has no credit.
    error NoCredit();
    /// @notice The recipient refused the withdrawal. The credit is kept.
    error WithdrawalFailed();

    /// @notice Stakes `msg.value`. Joins the live offer in the open queue for exactly that stake, or else becomes
    /// that offer, live through block `block.number + offerTimeOut`.
    /// @param hash The commitment.
    /// @return index The caller's seat.
    function makeAmove(bytes32 hash) external payable returns (uint256 index);

    /// @notice `makeAmove` on the caller's own terms.
    /// @param hash The commitment.
    /// @param opponent Zero for the open queue. Otherwise the private queue of this pair and stake: two friends
    /// each name the other, in either order.
    /// @param mineBy The call reverts after this block.
    /// @param offerBlocks How long a new offer lives. With 0 the call joins or reverts.
    /// @return index The caller's seat.
    function makeAmoveWith(bytes32 hash, address opponent, uint40 mineBy, uint32 offerBlocks)
        external
        payable
        returns (uint256 index);

    /// @notice Reveals the move that `nonce` opens, from the pairing through block `pairing + moveTimeOut`. Anyone
    /// may send it; it counts for the player who staked. The second reveal settles the match.
    function showMyMove(uint256 index, string calldata nonce) external;

    /// @notice Settles a match after its deadline. Anyone may call it, with either issued index. If one player
    /// revealed, they win by forfeit. If neither did, or the offer lapsed, the stakes go back.
    function claimAnExpiredMove(uint256 index) external;

    /// @notice Takes back the caller's unpaired offer, at any time.
    function cancelMove(uint256 index) external;

    /// @notice Pays all of the caller's credit to `to`, with all remaining gas.
    function withdraw(address to) external;

    /// @notice Pays the fees to the owner, who alone may call it.
    function collect() external;

    /// @notice Lets `newOwner` accept ownership, and with it the uncollected fees. Zero withdraws the proposal.
    function transferOwnership(address newOwner) external;

    /// @notice Makes the pending owner, who alone may call it, the owner.
    function acceptOwnership() external;

    /// @notice How the match stands for the seat `index`. It never reverts, and a final result never changes.
    function seeAmove(uint256 index) external view returns (Result);

    /// @notice The match that holds the seat `index`. It never reverts.
    /// @return found Both results are `bad` if there is no such match.
    /// @return blockNumber The block number that deadlines count in. On some rollups the RPC's differs.
    function getMatch(uint256 index) external view returns (Match memory found, uint256 blockNumber);

    /// @notice The unsettled matches, lapsed offers too, in no particular order. Read all pages at one block.
    /// @param cursor 0, or the `next` of the page before.
    /// @param limit How many storage places to look at; at least 1. Some are vacant, so a page may be short.
    /// @return page The matches found.
    /// @return next The next cursor, or 0 after the last page.
    /// @return blockNumber As in `getMatch`.
    function liveMatches(uint32 cursor, uint32 limit)
        external
        view
        returns (Match[] memory page, uint32 next, uint256 blockNumber);

    /// @notice The settings, fixed at deployment.
    function settings() external view returns (Settings memory);

    /// @notice Money that could not be delivered to `account`.
    function credit(address account) external view returns (uint256);

    /// @notice 2 points a win, forfeits too, and 1 a tie.
    function points(address player) external view returns (uint256);

    /// @notice The best players first: at most ten, with no empty rows. Of equal scores at the cut, whoever is
    /// listed stays.
    // An interface has no code that could confuse the two.
    // slither-disable-next-line shadowing-local
    function topTen() external view returns (address[] memory players, uint256[] memory points);

    /// @notice The fees gathered and not yet collected.
    function ownerCollect() external view returns (uint256);

    /// @notice Who may collect the fees.
    function owner() external view returns (address);

    /// @notice Who may accept ownership, or zero.
    function pendingOwner() external view returns (address);
}
