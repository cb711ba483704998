// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// @notice Where matches are stored.
/// @dev A new storage slot costs four to nine times an update, so a live match sits at a table that earlier matches
/// used, and all that stays of it is a 24-bit entry in the ledger. Tables are never cleared: the ledger alone says
/// whether the match at a table is live.
///
/// A live match's entry is its table's number. A settled one's is `SETTLED | JOINED? | hostMove << 8 | guestMove`.
/// Table 0 is taken whenever it is vacant, because unwritten entries and queues already point at it.
abstract contract Tables {
    enum Phase {
        Empty,
        Offered,
        Paired,
        HostShown,
        GuestShown
    }

    struct Table {
        // One slot, written with the offer.
        address host;
        uint96 stake;
        // One slot, and the only one that a first reveal changes. An offer's guest is whom it names, or zero.
        address guest;
        uint40 matchId;
        uint40 deadline;
        Phase phase;
        uint8 shownMove;
        bytes32[2] commitments;
    }

    uint256 internal constant SETTLED = 1 << 23;
    uint256 internal constant JOINED = 1 << 16;
    uint256 private constant ENTRY_MASK = type(uint24).max;

    mapping(uint256 number => Table) internal _tables;
    /// @dev Ten entries to a slot.
    mapping(uint256 matchIdOverTen => uint256) private _ledger;
    mapping(uint256 depth => uint32 number) private _vacant;

    // These leave room in their slot for the fees, which a settlement changes too.
    uint40 private _matchCount;
    uint32 internal _lastTable;
    uint32 private _vacantCount;
    bool private _tableZeroTaken;

    /// @dev Issues a match id and finds it a table, which the caller must fill.
    function _openMatch() internal returns (uint40 matchId, uint32 number) {
        matchId = _matchCount++;
        if (!_tableZeroTaken) {
            _tableZeroTaken = true;
            return (matchId, 0);
        }
        number = _vacantCount == 0 ? ++_lastTable : _vacant[--_vacantCount];
        // Eight million live matches at once would cost 10^12 gas. Even then only new offers would fail.
        assert(number < SETTLED);
        _setEntry(matchId, number);
    }

    /// @dev Records the outcome for ever and gives up the table.
    function _closeMatch(uint256 matchId, uint32 number, uint256 outcome) internal {
        _setEntry(matchId, SETTLED | outcome);
        if (number == 0) _tableZeroTaken = false;
        else _vacant[_vacantCount++] = number;
    }

    function _entry(uint256 matchId) internal view returns (uint32) {
        unchecked {
            // forge-lint: disable-next-line(unsafe-typecast)
            return uint24(_ledger[matchId / 10] >> (matchId % 10 * 24)); // The cast picks out the entry.
        }
    }

    function _setEntry(uint256 matchId, uint256 entry) private {
        unchecked {
            uint256 shift = matchId % 10 * 24;
            _ledger[matchId / 10] = _ledger[matchId / 10] & ~(ENTRY_MASK << shift) | entry << shift;
        }
    }

    /// @dev For an unsettled entry: an id that was never issued points at table 0 too, but is not seated there.
    function _seats(Table storage table, uint256 matchId) internal view returns (bool) {
        return table.matchId == matchId && table.phase != Phase.Empty;
    }
}
