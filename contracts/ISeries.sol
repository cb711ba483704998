// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// @title A series of throws, staked once and settled once
/// @notice Two players stake the same sum, then throw off chain until one has `wins` wins. Ties are replayed. The
/// loser signs a concession, and the winner sends it. If either goes silent, the other posts the latest turn here,
/// which starts a clock.
///
/// Moves, the win rule and the commitment are those of IRockPaperScissors. An id is `table << 32 | serial`, and each
/// table's serials count from 1. Deadlines are block numbers, and inclusive.
///
/// Each player makes a key for this series alone. It signs these EIP-712 types, in the domain `{name: "rps series",
/// version: "1", chainId, verifyingContract}` with the current chain id, as EIP-2098 `(r, vs)` with a low `s`:
///
/// ```text
/// Turn(uint64 id,address hostKey,address guestKey,uint32 number,uint8 hostWins,uint8 guestWins,uint8 move,bytes32 commitment)
/// Concede(uint64 id,address hostKey,address guestKey)
/// ```
///
/// | turn | signer | meaning                           | valid if `move` is a move, and                              |
/// |------|--------|-----------------------------------|-------------------------------------------------------------|
/// | 1    | guest  | ready; optional                   | the score is 0-0                                            |
/// | 2    | host   | commits                           | the same                                                    |
/// | odd  | guest  | moves, in clear                   | it has the last turn's score and commitment                 |
/// | even | host   | reveals `move`, and commits again | it opens the last commitment, and its score adds this throw |
///
/// With stake `s`, `fee = 2s * feeBps / 10000` and `bond = s * bondBps / 10000`, both rounded down:
///
/// | ending                      | winner, or the one present | the other | owner |
/// |-----------------------------|----------------------------|-----------|-------|
/// | `play`, `close` or `resign` | 2s - fee - bond            | bond      | fee   |
/// | forfeit                     | 2s - fee                   | 0         | fee   |
/// | absent                      | s + bond                   | s - bond  | 0     |
/// | `cancel`                    | s                          |           | 0     |
///
/// A payment gets 50,000 gas. If it fails it becomes `credit`, so no recipient can block an ending.
///
/// The owner can collect the fees and hand that right over, and has no other power. There is no proxy and no
/// pause, and no setting can change.
///
/// Known limits:
/// - Sign one turn for each number, for ever. An opponent who holds two chooses between them.
/// - A hostile opponent can force every throw onto the chain, at a window and a transaction each.
/// - Once their first move is sent, a player who is off the chain for a whole window forfeits.
/// - While turn 1 or 2 is the posted one, a first move that is not posted can be left to lapse as an absence.
/// - A reorg that undoes the join voids the series. Whoever has a player's key can concede for them.
/// - Ether forced in, by `selfdestruct` or as a block reward, stays for ever.
/// - Block numbers are assumed to stay under 2^39, and a table's serials under 2^32.
interface ISeries {
    /// @notice All but the first three are final. The one who is `Absent` never took their first turn.
    enum Status {
        Unknown,
        Offered,
        Playing,
        Cancelled,
        HostWon,
        GuestWon,
        HostWonByForfeit,
        GuestWonByForfeit,
        HostAbsent,
        GuestAbsent
    }

    /// @notice The constructor's arguments, in order. They are the match contract's, less `offerTimeOut`.
    /// @param firstOwner The owner at deployment; not zero.
    /// @param moves An odd number, 3 to 255, of distinct names of 1 to 32 bytes.
    /// @param feeBps The owner's share of a decided pot; at most 1000.
    /// @param bondBps The share of a stake that a loser keeps by playing on or conceding; at most 5000.
    /// @param moveTimeOut Blocks in which to answer a posted turn; at least 1.
    /// @param minStake The smallest stake in wei; at least 1.
    struct Settings {
        address firstOwner;
        string[] moves;
        uint16 feeBps;
        uint16 bondBps;
        uint32 moveTimeOut;
        uint96 minStake;
    }

    /// @notice A turn and its signature. Clients fill an unused `move` with 0 and an unused `commitment` with 1.
    struct Turn {
        uint32 number;
        uint8 hostWins;
        uint8 guestWins;
        uint8 move;
        bytes32 commitment;
        bytes32 r;
        bytes32 vs;
    }

    /// @notice One series. Of one that is not live only `status` remains; the rest is zero.
    /// @param guest Until the join, whom the offer admits, or zero for anyone.
    /// @param guestKey Zero until the join.
    /// @param stake What each player stakes.
    /// @param deadline An offer's `joinBy`. Later, the last block in which to answer, or 0 if no clock runs.
    /// @param turn The posted turn, or zeros.
    /// @param contact How to reach the host, until a turn is posted. 0 or 1 means through the chain only.
    /// @param route The host's IPv4 address and port or zero, until a turn is posted.
    struct Info {
        Status status;
        address host;
        address guest;
        address hostKey;
        address guestKey;
        uint96 stake;
        uint8 wins;
        uint40 deadline;
        Turn turn;
        bytes32 contact;
        bytes6 route;
    }

    /// @notice `host` offered a series. `guest` is whom it admits, or zero for anyone.
    event Opened(uint64 indexed id, address indexed host, address guest, uint256 stake, uint8 wins, uint40 joinBy);
    /// @notice `guest` joined. As in `Opened`, the player is the second indexed field.
    event Joined(uint64 indexed id, address indexed guest);
    /// @notice A turn was played here, the deciding one too. From turn 4, an even one follows the guest's `lastMove`.
    event Posted(uint64 indexed id, uint32 number, uint8 hostWins, uint8 guestWins, uint8 move, uint8 lastMove);
    /// @notice The series ended. The sums were paid, unless `Credited` follows.
    event Ended(uint64 indexed id, Status status, uint256 hostPayout, uint256 guestPayout, uint256 fee);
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
    /// @notice The fee, the bond, the time-out or the minimum stake is out of range.
    error BadSettings();
    /// @notice The zero address cannot be the first owner or receive a withdrawal.
    error ZeroAddress();
    /// @notice Ether is accepted only as a stake.
    error PlainTransfer();
    /// @notice The id is not the next one of a vacant table. Ask `nextId` again.
    error IdTaken();
    /// @notice The stake or `wins` is out of range, or a join's terms are not the offer's.
    error BadTerms();
    /// @notice The key is zero, or the guest's is the host's.
    error BadKey();
    /// @notice The call is reserved for someone else, or the host named or joined themselves.
    error NotAllowed();
    /// @notice The series is not in the status that the call needs.
    error WrongStatus();
    /// @notice `joinBy`, `mineBy` or the clock's deadline has passed.
    error TooLate();
    /// @notice No clock runs, or its deadline has not passed.
    error TooEarly();
    /// @notice The turn's number is not above the posted one's.
    error StaleTurn();
    /// @notice The signature is not that of the right key, or its `s` is high.
    error BadSignature();
    /// @notice The move and the nonce do not open the last turn's commitment.
    error WrongNonce();
    /// @notice The turn breaks any other rule of the table above.
    error BadTurn();
    /// @notice The caller has no credit.
    error NoCredit();
    /// @notice The recipient refused the withdrawal. The credit is kept.
    error WithdrawalFailed();

    /// @notice Offers a series for `msg.value`, which is at least the minimum and under 2^96.
    /// @param id From `nextId`. The host chooses it, so that a reorg cannot renumber the series.
    /// @param guest The only one who may join, or zero for anyone.
    /// @param wins The throws that win the series; at least 1.
    /// @param joinBy The last block for this call, and for the join.
    /// @param contact It means nothing to the contract, and neither does `route`. See `Info`.
    function open(uint64 id, address hostKey, address guest, uint8 wins, uint40 joinBy, bytes32 contact, bytes6 route)
        external
        payable;

    /// @notice Joins an offer with the same stake. No clock starts. Repeating `hostKey` and `wins` keeps a reorg
    /// from putting other terms under the same id.
    /// @param mineBy The call reverts after this block.
    function join(uint64 id, address hostKey, address guestKey, uint8 wins, uint40 mineBy) external payable;

    /// @notice Posts `next`, and gives the other player `moveTimeOut` blocks to post a later turn. If its score
    /// reaches `wins`, the series ends instead. Anyone may send it. Once started, the clock never stops.
    /// @param last The signed turn that `next` answers. It is ignored for turns 1 and 2.
    /// @param nonce For an even turn from 4, what opens the commitment of `last`.
    function play(uint64 id, Turn calldata last, Turn calldata next, string calldata nonce) external;

    /// @notice Ends the series by either key's signature of `Concede`. Its signer loses. Anyone may send it.
    function close(uint64 id, bytes32 r, bytes32 vs) external;

    /// @notice Gives an offer's stake back. The host may call it at any time, and anyone after `joinBy`.
    function cancel(uint64 id) external;

    /// @notice Concedes from a player's wallet, with no need of their key.
    function resign(uint64 id) external;

    /// @notice Ends a series whose deadline has passed, when no other call does. Whoever did not sign the posted turn
    /// is absent if that is turn 1 or 2, and otherwise forfeits. Anyone may send it.
    function claim(uint64 id) external;

    /// @notice Pays all of the caller's credit to `to`, with all remaining gas.
    function withdraw(address to) external;

    /// @notice Pays the fees to the owner, who alone may call it.
    function collect() external;

    /// @notice Lets `newOwner` accept ownership, and with it the uncollected fees. Zero withdraws the proposal.
    function transferOwnership(address newOwner) external;

    /// @notice Makes the pending owner, who alone may call it, the owner.
    function acceptOwnership() external;

    /// @notice It never reverts, and a final status never changes.
    /// @return info The series.
    /// @return blockNumber The block number that deadlines count in. On some rollups the RPC's differs.
    function getSeries(uint64 id) external view returns (Info memory info, uint256 blockNumber);

    /// @notice The id to open at the first vacant table from `table` on. Past the last table, it is a new table's.
    function nextId(uint32 table) external view returns (uint64);

    /// @notice The series that have not ended, lapsed offers too, by table. Read all pages at one block.
    /// @param cursor 0, or the `next` of the page before.
    /// @param limit How many tables to look at; at least 1. Some are vacant, so a page may be short.
    /// @return ids The series found.
    /// @return page What `getSeries` gives for each.
    /// @return next The next cursor, or 0 after the last page.
    /// @return blockNumber As in `getSeries`.
    function liveSeries(uint32 cursor, uint32 limit)
        external
        view
        returns (uint64[] memory ids, Info[] memory page, uint32 next, uint256 blockNumber);

    /// @notice The settings, fixed at deployment.
    function settings() external view returns (Settings memory);

    /// @notice Money that could not be delivered to `account`.
    function credit(address account) external view returns (uint256);

    /// @notice The fees gathered and not yet collected.
    function ownerCollect() external view returns (uint256);

    /// @notice Who may collect the fees.
    function owner() external view returns (address);

    /// @notice Who may accept ownership, or zero.
    function pendingOwner() external view returns (address);
}
