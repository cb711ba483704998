// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors as Game} from "../../../contracts/IRockPaperScissors.sol";
import {Recipient} from "./Recipient.sol";
import {Table} from "./Table.sol";
import {VM} from "./Vm.sol";

/// Sixteen players, half of them hostile, for the fuzzer to drive. It keeps its own books from the documented rules,
/// and audits every match that it knows against the contract's views.
contract Crowd is Table {
    struct Booked {
        Game.Match state;
        uint8[2] sealedMoves;
        bool settled;
    }

    /// Covers the dearest call, and is the same however many matches there have been.
    uint256 private constant GAS_CAP = 450_000;
    uint256 private constant FUNDS = 1e30;
    uint8 private constant MOVES = 5;

    address[16] private _players;
    Booked[] private _matches;
    mapping(address => uint256) private _worth;
    uint256 private _fees;
    uint256 private _forcedIn;

    constructor() {
        game = deploy(defaults(MOVES));
        for (uint160 i = 0; i < 16; i++) {
            _players[i] = i < 8 ? address(0x1000 + i) : address(new Recipient(Recipient.Mood(i % 4)));
            VM.deal(_players[i], FUNDS);
            _worth[_players[i]] = FUNDS;
        }
    }

    function commit(uint8 who, uint8 friend, uint8 move, uint8 size) external {
        address player = _players[who % 16];
        address opponent = friend % 4 == 0 ? _players[(who ^ 1) % 16] : address(0);
        uint96 amount = [MIN_STAKE + 7, 1 ether + 1, type(uint96).max / 1000][size % 3];
        bytes32 hash = seal(player, move % MOVES);
        uint256 id = offerFor(player, opponent, amount);
        bool joins = id < _matches.length;
        if (joins && _matches[id].state.players[0] == player) return;

        VM.prank(player);
        uint256 index = game.makeAmoveWith{value: amount, gas: GAS_CAP}(hash, opponent, ANY_BLOCK, OFFER_BLOCKS);
        VM.assertEq(index, joins ? 2 * id + 1 : 2 * id);
        _worth[player] -= amount;
        if (!joins) _matches.push();
        Game.Match storage state = _matches[id].state;
        _matches[id].sealedMoves[index % 2] = move % MOVES;
        (state.players[index % 2], state.commitments[index % 2]) = (player, hash);
        // forge-lint: disable-next-line(unsafe-typecast)
        state.deadline = uint40(VM.getBlockNumber()) + (joins ? REVEAL_BLOCKS : OFFER_BLOCKS);
        if (joins) {
            state.results = [Game.Result.opponent_not_showed, Game.Result.opponent_not_showed];
        } else {
            (state.index, state.stake, state.players[1]) = (index, amount, opponent);
            (state.moves, state.results) = ([HIDDEN, HIDDEN], [Game.Result.wait, Game.Result.bad]);
        }
    }

    /// Reveals for the first seat, from a random one on, that still may.
    function reveal(uint16 start) external {
        for (uint256 i = 0; i < 2 * _matches.length; i++) {
            uint256 index = (start + i) % (2 * _matches.length);
            Booked storage booked = _matches[index / 2];
            Game.Match storage state = booked.state;
            uint256 seat = index % 2;
            if (booked.settled || isOffer(state) || expired(state) || state.moves[seat] != HIDDEN) continue;
            game.showMyMove{gas: GAS_CAP}(index, nonceOf(state.players[seat]));
            state.moves[seat] = booked.sealedMoves[seat];
            if (state.moves[1 - seat] == HIDDEN) state.results[1 - seat] = Game.Result.not_showed;
            else settle(booked);
            return;
        }
    }

    /// Ends the match by a claim or a cancel, if the rules allow either; else neither may succeed.
    function end(uint16 which) public {
        if (_matches.length == 0) return;
        uint256 index = 2 * (which % _matches.length);
        Booked storage booked = _matches[index / 2];
        if (!booked.settled && expired(booked.state)) {
            game.claimAnExpiredMove{gas: GAS_CAP}(index);
        } else if (!booked.settled && isOffer(booked.state)) {
            VM.prank(booked.state.players[0]);
            game.cancelMove{gas: GAS_CAP}(index);
        } else {
            (bool claimed,) = address(game).call(abi.encodeCall(Game.claimAnExpiredMove, (index)));
            VM.prank(booked.state.players[0]);
            (bool cancelled,) = address(game).call(abi.encodeCall(Game.cancelMove, (index)));
            assert(!claimed && !cancelled);
            return;
        }
        settle(booked);
    }

    function wait(uint8 blocks) external {
        pass(blocks % 3);
    }

    function forceIn(uint8 amount) external {
        VM.deal(address(game), address(game).balance + amount);
        _forcedIn += amount;
    }

    function collect() public {
        VM.prank(OWNER);
        game.collect{gas: GAS_CAP}();
    }

    function withdraw(uint8 who) public {
        address player = _players[who % 16];
        uint256 amount = game.credit(player);
        if (amount == 0) return;
        VM.prank(player);
        game.withdraw{gas: GAS_CAP}(_players[0]);
        _worth[player] -= amount;
        _worth[_players[0]] += amount;
    }

    /// Every match is exactly as booked, so no result changed and no call disturbed another match. Every player has
    /// exactly what the table of endings says. The contract holds exactly what it owes.
    function audit() public view {
        uint256 owed = game.ownerCollect();
        uint256 live = 0;
        for (uint256 id = 0; id < _matches.length; id++) {
            Game.Match memory booked = _matches[id].state;
            (Game.Match memory found,) = game.getMatch(2 * id);
            VM.assertEq(abi.encode(found), abi.encode(booked));
            if (!_matches[id].settled) live++;
            owed += uint256(booked.stake) * (booked.results[0] == Game.Result.wait ? 1 : 2);
        }
        for (uint256 i = 0; i < 16; i++) {
            VM.assertEq(_players[i].balance + game.credit(_players[i]), _worth[_players[i]]);
            owed += game.credit(_players[i]);
        }
        (Game.Match[] memory page,,) = game.liveMatches(0, type(uint32).max);
        VM.assertEq(page.length, live);
        VM.assertEq(OWNER.balance + game.ownerCollect(), _fees);
        VM.assertEq(address(game).balance, owed + _forcedIn);
    }

    /// Nobody needs an opponent's or the owner's help to get out.
    function everyoneLeaves() external {
        pass(OFFER_BLOCKS + 1);
        for (uint16 id = 0; id < _matches.length; id++) {
            end(id);
        }
        for (uint8 i = 0; i < 16; i++) {
            withdraw(i);
        }
        collect();
        audit();
        VM.assertEq(address(game).balance, _forcedIn);
    }

    function offerFor(address player, address opponent, uint256 amount) private view returns (uint256 id) {
        for (; id < _matches.length; id++) {
            Game.Match storage state = _matches[id].state;
            if (!isOffer(state) || expired(state) || state.stake != amount) continue;
            (address host, address named) = (state.players[0], state.players[1]);
            if (named == opponent && (opponent == address(0) || host == player)) break;
            if (named == player && host == opponent) break;
        }
    }

    function settle(Booked storage booked) private {
        Game.Match memory state = booked.state;
        uint256 each = state.stake;
        Game.Match memory ended;
        (ended.index, ended.moves) = (state.index, state.moves);
        (uint8 host, uint8 guest) = (state.moves[0], state.moves[1]);
        if (isOffer(booked.state)) {
            ended.results = [Game.Result.refunded, Game.Result.bad];
            _worth[state.players[0]] += each;
        } else if (host == guest) {
            ended.results[0] = ended.results[1] = host == HIDDEN ? Game.Result.refunded : Game.Result.tie;
            _worth[state.players[0]] += each;
            _worth[state.players[1]] += each;
        } else {
            bool forfeit = host == HIDDEN || guest == HIDDEN;
            bool hostWins = forfeit ? guest == HIDDEN : host == (guest + 1) % MOVES || host == (guest + 2) % MOVES;
            uint256 winner = hostWins ? 0 : 1;
            (uint256 fee, uint256 bond) = (each / 10, forfeit ? 0 : each / 10);
            (ended.results[winner], ended.results[1 - winner]) = (Game.Result.win, Game.Result.lose);
            _worth[state.players[winner]] += 2 * each - fee - bond;
            _worth[state.players[1 - winner]] += bond;
            _fees += fee;
        }
        (booked.state, booked.settled) = (ended, true);
    }

    function isOffer(Game.Match storage state) private view returns (bool) {
        return state.results[0] == Game.Result.wait;
    }

    function expired(Game.Match storage state) private view returns (bool) {
        return VM.getBlockNumber() > state.deadline;
    }
}
