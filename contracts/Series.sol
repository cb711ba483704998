// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ISeries} from "./ISeries.sol";
import {MoveNames} from "./MoveNames.sol";
import {Rules} from "./Rules.sol";
import {SeriesTables} from "./SeriesTables.sol";
import {SeriesTreasury} from "./SeriesTreasury.sol";
import {Turns} from "./Turns.sol";

/// @notice The course of a series: offer, join, posted turns, ending. ISeries is the manual.
contract Series is ISeries, SeriesTables, SeriesTreasury, MoveNames {
    // forge lint wants immutables in capitals.
    // slither-disable-start naming-convention
    address private immutable FIRST_OWNER;
    uint16 private immutable FEE_BPS;
    uint16 private immutable BOND_BPS;
    uint32 private immutable MOVE_TIME_OUT;
    uint96 private immutable MIN_STAKE;
    // slither-disable-end naming-convention

    constructor(
        address firstOwner,
        string[] memory moves,
        uint16 feeBps,
        uint16 bondBps,
        uint32 moveTimeOut,
        uint96 minStake
    ) SeriesTreasury(firstOwner) MoveNames(moves) {
        require(feeBps <= 1000 && bondBps <= 5000, BadSettings());
        require(moveTimeOut != 0 && minStake != 0, BadSettings());
        // SeriesTreasury has made it.
        // slither-disable-next-line missing-zero-check
        FIRST_OWNER = firstOwner;
        FEE_BPS = feeBps;
        BOND_BPS = bondBps;
        MOVE_TIME_OUT = moveTimeOut;
        MIN_STAKE = minStake;
    }

    receive() external payable {
        revert PlainTransfer();
    }

    /// @inheritdoc ISeries
    function open(uint64 id, address hostKey, address guest, uint8 wins, uint40 joinBy, bytes32 contact, bytes6 route)
        external
        payable
    {
        Table storage table = _take(id);
        require(msg.value >= MIN_STAKE && msg.value <= type(uint96).max && wins != 0, BadTerms());
        require(hostKey != address(0), BadKey());
        require(guest != msg.sender, NotAllowed());
        require(block.number <= joinBy, TooLate());

        table.guest = guest;
        // forge-lint: disable-next-line(unsafe-typecast)
        (table.host, table.stake) = (msg.sender, uint96(msg.value)); // The range was checked above.
        (table.hostKey, table.wins, table.joinBy, table.route) = (hostKey, wins, joinBy, route);
        table.commitment = contact;
        emit Opened(id, msg.sender, guest, msg.value, wins, joinBy);
    }

    /// @inheritdoc ISeries
    function join(uint64 id, address hostKey, address guestKey, uint8 wins, uint40 mineBy) external payable {
        Table storage table = _tableIn(Status.Offered, id);
        require(block.number <= table.joinBy && block.number <= mineBy, TooLate());
        require(table.guest == address(0) || table.guest == msg.sender, NotAllowed());
        require(table.host != msg.sender, NotAllowed());
        require(msg.value == table.stake && hostKey == table.hostKey && wins == table.wins, BadTerms());
        require(guestKey != address(0) && guestKey != hostKey, BadKey());

        table.guest = msg.sender;
        _setStatus(table, id, Status.Playing);
        (table.guestKey, table.deadline, table.number) = (guestKey, 0, 0);
        emit Joined(id, msg.sender);
    }

    /// @inheritdoc ISeries
    function play(uint64 id, Turn calldata last, Turn calldata next, string calldata nonce) external {
        Table storage table = _playingInTime(id);
        require(next.number > table.number, StaleTurn());
        Turns.judge(_parties(table, id), last, next, nonce, MOVE_COUNT);

        emit Posted(id, next.number, next.hostWins, next.guestWins, next.move, next.number > 2 ? last.move : 0);
        if (next.hostWins >= table.wins) return _end(table, id, Status.HostWon);
        if (next.guestWins >= table.wins) return _end(table, id, Status.GuestWon);
        // forge-lint: disable-next-line(unsafe-typecast)
        (table.deadline, table.number) = (uint40(block.number + MOVE_TIME_OUT), next.number); // See the known limits.
        (table.hostWins, table.guestWins, table.move) = (next.hostWins, next.guestWins, next.move);
        (table.commitment, table.r, table.vs) = (next.commitment, next.r, next.vs);
    }

    /// @inheritdoc ISeries
    function close(uint64 id, bytes32 r, bytes32 vs) external {
        Table storage table = _playingInTime(id);
        Turns.Parties memory parties = _parties(table, id);
        address loser = Turns.conceder(parties, r, vs);
        require(loser == parties.hostKey || loser == parties.guestKey, BadSignature());
        _end(table, id, loser == parties.hostKey ? Status.GuestWon : Status.HostWon);
    }

    /// @inheritdoc ISeries
    function cancel(uint64 id) external {
        Table storage table = _tableIn(Status.Offered, id);
        require(msg.sender == table.host || block.number > table.joinBy, NotAllowed());
        _end(table, id, Status.Cancelled);
    }

    /// @inheritdoc ISeries
    function resign(uint64 id) external {
        Table storage table = _playingInTime(id);
        require(msg.sender == table.host || msg.sender == table.guest, NotAllowed());
        _end(table, id, msg.sender == table.host ? Status.GuestWon : Status.HostWon);
    }

    /// @inheritdoc ISeries
    function claim(uint64 id) external {
        Table storage table = _tableIn(Status.Playing, id);
        require(_hasExpired(table), TooEarly());
        bool hostIsSilent = Turns.isGuests(table.number);
        if (table.number <= 2) _end(table, id, hostIsSilent ? Status.HostAbsent : Status.GuestAbsent);
        else _end(table, id, hostIsSilent ? Status.GuestWonByForfeit : Status.HostWonByForfeit);
    }

    /// @inheritdoc ISeries
    function getSeries(uint64 id) external view returns (Info memory info, uint256 blockNumber) {
        return (_describe(id), block.number);
    }

    /// @inheritdoc ISeries
    function nextId(uint32 table) external view returns (uint64) {
        uint256 number = table < _tableCount ? table : _tableCount;
        while (_isTaken(number)) number++;
        return _latestId(number) + 1;
    }

    /// @inheritdoc ISeries
    function liveSeries(uint32 cursor, uint32 limit)
        external
        view
        returns (uint64[] memory ids, Info[] memory page, uint32 next, uint256 blockNumber)
    {
        uint256 end = uint256(cursor) + limit;
        if (end < _tableCount) next = cursor + limit;
        else end = _tableCount;

        uint256 count = 0;
        for (uint256 number = cursor; number < end; number++) {
            if (_isTaken(number)) count++;
        }
        (ids, page) = (new uint64[](count), new Info[](count));
        for (uint256 number = end; count != 0; number--) {
            if (!_isTaken(number - 1)) continue;
            ids[--count] = _latestId(number - 1);
            page[count] = _describe(ids[count]);
        }
        blockNumber = block.number;
    }

    /// @inheritdoc ISeries
    function settings() external view returns (Settings memory) {
        return Settings({
            firstOwner: FIRST_OWNER,
            moves: _moveNames(),
            feeBps: FEE_BPS,
            bondBps: BOND_BPS,
            moveTimeOut: MOVE_TIME_OUT,
            minStake: MIN_STAKE
        });
    }

    function _end(Table storage table, uint64 id, Status status) private {
        // Read before any payment: a recipient can start a new series at this very table.
        (address host, address guest) = (table.host, table.guest);
        (uint256 hostPayout, uint256 guestPayout, uint256 fee) = _payouts(status, table.stake);
        _setStatus(table, id, status);
        if (fee != 0) _feesPlusOne += fee;

        emit Ended(id, status, hostPayout, guestPayout, fee);
        _pay(host, hostPayout);
        _pay(guest, guestPayout);
    }

    function _payouts(Status status, uint256 stake) private view returns (uint256 host, uint256 guest, uint256 fee) {
        if (status == Status.Cancelled) return (stake, 0, 0);
        bool forfeit = status == Status.HostWonByForfeit || status == Status.GuestWonByForfeit;
        (host, guest, fee) = Rules.split(stake, FEE_BPS, forfeit ? 0 : BOND_BPS);
        // So far the guest has the bond.
        if (status == Status.HostAbsent || status == Status.GuestAbsent) {
            (host, guest, fee) = (stake + guest, stake - guest, 0);
        }
        bool favoursGuest =
            status == Status.GuestWon || status == Status.GuestWonByForfeit || status == Status.HostAbsent;
        if (favoursGuest) (host, guest) = (guest, host);
    }

    function _playingInTime(uint64 id) private view returns (Table storage table) {
        table = _tableIn(Status.Playing, id);
        require(!_hasExpired(table), TooLate());
    }

    function _parties(Table storage table, uint64 id) private view returns (Turns.Parties memory) {
        return Turns.Parties({id: id, hostKey: table.hostKey, guestKey: table.guestKey});
    }

    function _hasExpired(Table storage table) private view returns (bool) {
        return table.deadline != 0 && block.number > table.deadline;
    }

    function _describe(uint64 id) private view returns (Info memory info) {
        info.status = _status(id);
        if (info.status != Status.Offered && info.status != Status.Playing) return info;
        Table storage table = _tables[id >> 32];
        (info.host, info.guest, info.hostKey) = (table.host, table.guest, table.hostKey);
        (info.stake, info.wins, info.deadline) = (table.stake, table.wins, table.joinBy);
        if (info.status == Status.Playing) (info.guestKey, info.deadline) = (table.guestKey, table.deadline);
        if (info.status == Status.Offered || table.number == 0) {
            (info.contact, info.route) = (table.commitment, table.route);
        } else {
            info.turn = Turn({
                number: table.number,
                hostWins: table.hostWins,
                guestWins: table.guestWins,
                move: table.move,
                commitment: table.commitment,
                r: table.r,
                vs: table.vs
            });
        }
    }
}
