// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors} from "./IRockPaperScissors.sol";
import {Leaderboard} from "./Leaderboard.sol";
import {MoveNames} from "./MoveNames.sol";
import {HIDDEN, Rules} from "./Rules.sol";
import {Tables} from "./Tables.sol";
import {Treasury} from "./Treasury.sol";

/// @notice The course of a match: offer, pairing, reveals, settlement. IRockPaperScissors is the manual.
contract RockPaperScissors is IRockPaperScissors, Tables, Treasury, Leaderboard, MoveNames {
    // forge lint wants immutables in capitals.
    // slither-disable-start naming-convention
    address private immutable FIRST_OWNER;
    uint16 private immutable FEE_BPS;
    uint16 private immutable BOND_BPS;
    uint32 private immutable MOVE_TIME_OUT;
    uint32 private immutable OFFER_TIME_OUT;
    uint96 private immutable MIN_STAKE;
    // slither-disable-end naming-convention

    /// @dev The table of each queue's latest offer. Never cleared, so `_stake` checks what sits there now.
    mapping(bytes32 queue => uint32 number) private _queues;

    constructor(
        address firstOwner,
        string[] memory moves,
        uint16 feeBps,
        uint16 bondBps,
        uint32 moveTimeOut,
        uint32 offerTimeOut,
        uint96 minStake
    ) Treasury(firstOwner) MoveNames(moves) {
        require(feeBps <= 1000 && bondBps <= 5000, BadSettings());
        require(moveTimeOut != 0 && offerTimeOut != 0 && minStake != 0, BadSettings());
        // Treasury has made it.
        // slither-disable-next-line missing-zero-check
        FIRST_OWNER = firstOwner;
        FEE_BPS = feeBps;
        BOND_BPS = bondBps;
        MOVE_TIME_OUT = moveTimeOut;
        OFFER_TIME_OUT = offerTimeOut;
        MIN_STAKE = minStake;
    }

    receive() external payable {
        revert PlainTransfer();
    }

    /// @inheritdoc IRockPaperScissors
    function makeAmove(bytes32 hash) external payable returns (uint256 index) {
        return _stake(hash, address(0), OFFER_TIME_OUT);
    }

    /// @inheritdoc IRockPaperScissors
    function makeAmoveWith(bytes32 hash, address opponent, uint40 mineBy, uint32 offerBlocks)
        external
        payable
        returns (uint256 index)
    {
        require(block.number <= mineBy, MinedTooLate());
        require(opponent != msg.sender, SelfOpponent());
        return _stake(hash, opponent, offerBlocks);
    }

    /// @inheritdoc IRockPaperScissors
    function showMyMove(uint256 index, string calldata nonce) external {
        (Table storage table, uint32 number) = _liveTable(index);
        Phase phase = table.phase;
        bool byHost = index % 2 == 0;
        Phase shown = byHost ? Phase.HostShown : Phase.GuestShown;
        require(phase != Phase.Offered, NotPaired());
        require(phase != shown, AlreadyShown());
        require(block.number <= table.deadline, TooLate(table.deadline));
        uint8 move = Rules.open(table.commitments[index % 2], nonce, MOVE_COUNT);
        require(move != HIDDEN, WrongNonce());

        emit Shown(index, move);
        if (phase == Phase.Paired) (table.phase, table.shownMove) = (shown, move);
        else if (byHost) _settle(table, number, move, table.shownMove);
        else _settle(table, number, table.shownMove, move);
    }

    /// @inheritdoc IRockPaperScissors
    function claimAnExpiredMove(uint256 index) external {
        (Table storage table, uint32 number) = _liveTable(index);
        require(block.number > table.deadline, TooEarly(table.deadline));
        if (table.phase == Phase.Offered) return _refundOffer(table, number);
        uint8[2] memory moves = _shownMoves(table);
        _settle(table, number, moves[0], moves[1]);
    }

    /// @inheritdoc IRockPaperScissors
    function cancelMove(uint256 index) external {
        (Table storage table, uint32 number) = _liveTable(index);
        require(table.phase == Phase.Offered, AlreadyPaired());
        require(msg.sender == table.host, NotAllowed());
        _refundOffer(table, number);
    }

    /// @inheritdoc IRockPaperScissors
    function seeAmove(uint256 index) external view returns (Result) {
        return _describe(index / 2).results[index % 2];
    }

    /// @inheritdoc IRockPaperScissors
    function getMatch(uint256 index) external view returns (Match memory found, uint256 blockNumber) {
        return (_describe(index / 2), block.number);
    }

    /// @inheritdoc IRockPaperScissors
    function liveMatches(uint32 cursor, uint32 limit)
        external
        view
        returns (Match[] memory page, uint32 next, uint256 blockNumber)
    {
        uint256 end = uint256(cursor) + limit;
        if (end > _lastTable) end = uint256(_lastTable) + 1;
        else next = cursor + limit;

        uint256 count = 0;
        for (uint256 number = cursor; number < end; number++) {
            if (_isTaken(number)) count++;
        }
        page = new Match[](count);
        for (uint256 number = cursor; number < end; number++) {
            if (_isTaken(number)) page[--count] = _describe(_tables[number].matchId);
        }
        blockNumber = block.number;
    }

    /// @inheritdoc IRockPaperScissors
    function settings() external view returns (Settings memory) {
        return Settings({
            firstOwner: FIRST_OWNER,
            moves: _moveNames(),
            feeBps: FEE_BPS,
            bondBps: BOND_BPS,
            moveTimeOut: MOVE_TIME_OUT,
            offerTimeOut: OFFER_TIME_OUT,
            minStake: MIN_STAKE
        });
    }

    function _stake(bytes32 hash, address opponent, uint32 offerBlocks) private returns (uint256 index) {
        require(msg.value >= MIN_STAKE && msg.value <= type(uint96).max, StakeOutOfRange());
        bytes32 queue = _queue(msg.sender, opponent, msg.value);
        Table storage table = _tables[_queues[queue]];

        if (
            table.phase == Phase.Offered && block.number <= table.deadline
                && _queue(table.host, table.guest, table.stake) == queue
        ) {
            require(table.host != msg.sender, OwnOffer());
            require(table.commitments[0] != hash, CopiedCommitment());
            index = 2 * uint256(table.matchId) + 1;
            (table.guest, table.deadline, table.phase) = (msg.sender, _after(MOVE_TIME_OUT), Phase.Paired);
            table.commitments[1] = hash;
        } else {
            require(offerBlocks != 0, NoOffer());
            (uint40 matchId, uint32 number) = _openMatch();
            uint40 deadline = _after(offerBlocks);
            index = 2 * uint256(matchId);
            _queues[queue] = number;
            table = _tables[number];
            // forge-lint: disable-next-line(unsafe-typecast)
            (table.host, table.stake) = (msg.sender, uint96(msg.value)); // The first line checked the range.
            (table.guest, table.matchId, table.deadline, table.phase) = (opponent, matchId, deadline, Phase.Offered);
            table.commitments[0] = hash;
            emit Offered(index, opponent, msg.value, deadline);
        }
        emit MakeAmove(msg.sender, index);
    }

    function _refundOffer(Table storage table, uint32 number) private {
        (uint256 matchId, uint256 stake) = (table.matchId, table.stake);
        // Its queue still points here, and must find no offer.
        table.phase = Phase.Empty;
        _closeMatch(matchId, number, uint256(HIDDEN) << 8 | HIDDEN);
        emit Settled(2 * matchId, stake, 0, 0);
        _pay(table.host, stake);
    }

    function _settle(Table storage table, uint32 number, uint256 hostMove, uint256 guestMove) private {
        // Read before any payment: a recipient can start a new match at this very table.
        (address host, address guest, uint256 matchId) = (table.host, table.guest, table.matchId);
        (uint256 hostPayout, uint256 guestPayout, uint256 fee) = (table.stake, table.stake, 0);
        _closeMatch(matchId, number, JOINED | hostMove << 8 | guestMove);

        Result result = Rules.result(hostMove, guestMove, MOVE_COUNT);
        if (result == Result.tie) {
            _scoreTie(host, guest);
        } else if (result != Result.refunded) {
            bool forfeit = hostMove == HIDDEN || guestMove == HIDDEN;
            (hostPayout, guestPayout, fee) = Rules.split(table.stake, FEE_BPS, forfeit ? 0 : BOND_BPS);
            if (result == Result.lose) (hostPayout, guestPayout) = (guestPayout, hostPayout);
            // forge-lint: disable-next-line(unsafe-typecast)
            _fees += uint144(fee); // A fee is less than a stake.
            _scoreWin(result == Result.win ? host : guest);
        }

        emit Settled(2 * matchId, hostPayout, guestPayout, fee);
        _pay(host, hostPayout);
        _pay(guest, guestPayout);
    }

    /// @dev The table of the unsettled match that issued `index`.
    function _liveTable(uint256 index) private view returns (Table storage table, uint32 number) {
        number = _entry(index / 2);
        require(number < SETTLED, AlreadySettled());
        table = _tables[number];
        require(_seats(table, index / 2), UnknownIndex());
        require(table.phase != Phase.Offered || index % 2 == 0, UnknownIndex());
    }

    function _isTaken(uint256 number) private view returns (bool) {
        return _tables[number].phase != Phase.Empty && _entry(_tables[number].matchId) == number;
    }

    function _describe(uint256 matchId) private view returns (Match memory found) {
        found.index = 2 * matchId;
        found.moves = [HIDDEN, HIDDEN];
        found.results = [Result.bad, Result.bad];
        uint32 entry = _entry(matchId);
        Table storage table = _tables[entry];

        if (entry >= SETTLED) {
            // forge-lint: disable-next-line(unsafe-typecast)
            found.moves = [uint8(entry >> 8), uint8(entry)]; // The casts pick out one byte each.
            found.results[0] = Rules.result(found.moves[0], found.moves[1], MOVE_COUNT);
            if (entry & JOINED != 0) found.results[1] = Rules.result(found.moves[1], found.moves[0], MOVE_COUNT);
        } else if (_seats(table, matchId)) {
            found.players = [table.host, table.guest];
            found.stake = table.stake;
            found.deadline = table.deadline;
            found.commitments[0] = table.commitments[0];
            if (table.phase == Phase.Offered) {
                found.results[0] = Result.wait;
            } else {
                found.commitments[1] = table.commitments[1];
                found.moves = _shownMoves(table);
                found.results[0] = found.moves[1] == HIDDEN ? Result.opponent_not_showed : Result.not_showed;
                found.results[1] = found.moves[0] == HIDDEN ? Result.opponent_not_showed : Result.not_showed;
            }
        }
    }

    function _shownMoves(Table storage table) private view returns (uint8[2] memory moves) {
        moves[0] = table.phase == Phase.HostShown ? table.shownMove : HIDDEN;
        moves[1] = table.phase == Phase.GuestShown ? table.shownMove : HIDDEN;
    }

    function _after(uint32 blocks) private view returns (uint40) {
        // forge-lint: disable-next-line(unsafe-typecast)
        return uint40(block.number + blocks); // See the known limits.
    }

    /// @dev An open queue's key is its stake. A private one's is a hash, the same from either side.
    function _queue(address player, address opponent, uint256 stake) private pure returns (bytes32) {
        if (opponent == address(0)) return bytes32(stake);
        if (player > opponent) (player, opponent) = (opponent, player);
        // forge-lint: disable-next-line(asm-keccak256)
        return keccak256(abi.encode(player, opponent, stake)); // Not worth assembly: open play never gets here.
    }
}
