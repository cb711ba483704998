// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ISeries} from "./ISeries.sol";

/// @notice Where series are stored.
/// @dev A new storage slot costs four to nine times an update, so a series sits at a table that earlier ones used,
/// and all that stays of it is its status, in four bits. Tables are never cleared: the status alone says which of a
/// table's fields belong to the series.
abstract contract SeriesTables is ISeries {
    struct Table {
        // Two slots, written with the offer.
        address host;
        uint96 stake;
        address hostKey;
        uint8 wins;
        uint40 joinBy;
        bytes6 route;
        // One slot, and the only one that an ending changes. An offer's guest is whom it admits, or zero.
        address guest;
        uint32 serial;
        uint64 statuses;
        // One slot, written with the join and with each posted turn.
        address guestKey;
        uint40 deadline;
        uint32 number;
        uint8 hostWins;
        uint8 guestWins;
        uint8 move;
        // The host's `contact`, until a turn is posted.
        bytes32 commitment;
        bytes32 r;
        bytes32 vs;
    }

    mapping(uint256 number => Table) internal _tables;
    /// @dev A table holds the statuses of its current run of 16 serials. Each full run moves here, four to a slot.
    mapping(uint256 idOver64 => uint256) private _archive;
    uint256 internal _tableCount;

    /// @dev Makes `id` an offer, whose other fields the caller must fill.
    function _take(uint64 id) internal returns (Table storage table) {
        uint256 number = id >> 32;
        table = _tables[number];
        require(id == _latestId(number) + 1 && !_isTaken(number), IdTaken());
        if (table.serial == 0) require(number == _tableCount++, IdTaken());
        if (id % 16 == 0) {
            uint256 first = id - 16;
            _archive[first / 64] |= uint256(table.statuses) << first % 64 * 4;
            table.statuses = 0;
        }
        table.serial++;
        _setStatus(table, id, Status.Offered);
    }

    /// @dev The table of a series that is offered or playing, and so is the table's latest.
    function _tableIn(Status status, uint64 id) internal view returns (Table storage) {
        require(_status(id) == status, WrongStatus());
        return _tables[id >> 32];
    }

    function _setStatus(Table storage table, uint64 id, Status status) internal {
        unchecked {
            uint64 shift = id % 16 * 4;
            table.statuses = table.statuses & ~(uint64(15) << shift) | uint64(status) << shift;
        }
    }

    /// @dev Bits that were never written read as `Unknown`.
    function _status(uint64 id) internal view returns (Status) {
        unchecked {
            Table storage table = _tables[id >> 32];
            bool isRecent = id % (1 << 32) / 16 == table.serial / 16;
            uint256 bits = isRecent ? table.statuses >> id % 16 * 4 : _archive[id / 64] >> id % 64 * 4;
            return Status(bits % 16);
        }
    }

    function _latestId(uint256 number) internal view returns (uint64) {
        // forge-lint: disable-next-line(unsafe-typecast)
        return uint64(number << 32) | _tables[number].serial; // A table's number has 32 bits.
    }

    function _isTaken(uint256 number) internal view returns (bool) {
        Status status = _status(_latestId(number));
        return status == Status.Offered || status == Status.Playing;
    }
}
