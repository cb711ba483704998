// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors as Game} from "../../contracts/IRockPaperScissors.sol";
import {RockPaperScissors} from "../../contracts/RockPaperScissors.sol";
import {Rules} from "../../contracts/Rules.sol";
import {VM} from "../contracts/support/Vm.sol";

/// Symbolic checks, which halmos proves for every value that the assumptions allow.
contract Proofs {
    address private constant OWNER = address(0x0A11);
    address private constant HOST = address(0xA11CE);
    address private constant GUEST = address(0xB0B00);
    address private constant BYSTANDER = address(0xCA401);
    uint256 private constant BYSTANDERS_STAKE = 1;

    function assumeMoves(uint8 count, uint8 a, uint8 b) private pure {
        VM.assume(count >= 3 && count % 2 == 1 && a < count && b < count);
    }

    function check_theWinRuleIsAntisymmetric(uint8 count, uint8 a, uint8 b) public pure {
        assumeMoves(count, a, b);
        (Game.Result own, Game.Result other) = (Rules.result(a, b, count), Rules.result(b, a, count));
        if (a == b) assert(own == Game.Result.tie);
        else if (own == Game.Result.win) assert(other == Game.Result.lose);
        else assert(own == Game.Result.lose && other == Game.Result.win);
    }

    /// Steps of 1 to count - 1 back from `a` reach each other move once, and `a` beats exactly the first half.
    function check_eachMoveBeatsExactlyHalfOfTheOthers(uint8 count, uint8 a, uint8 steps) public pure {
        assumeMoves(count, a, steps);
        VM.assume(steps != 0);
        uint256 b = steps <= a ? a - steps : uint256(a) + count - steps;
        assert((Rules.result(a, b, count) == Game.Result.win) == (steps <= (count - 1) / 2));
    }

    function check_aSplitNeverWraps(uint96 stake, uint16 feeBps, uint16 bondBps) public pure {
        VM.assume(feeBps <= 1000 && bondBps <= 5000);
        (uint256 prize, uint256 bond, uint256 fee) = Rules.split(stake, feeBps, bondBps);
        assert(prize >= stake);
        assert(prize + bond + fee == 2 * uint256(stake));
    }

    /// For every stake, pair of moves, set of reveals and caller, with somebody else's offer in the contract.
    function check_everyEndingPaysThePotToItsPlayersAndTheOwner(
        uint96 stake,
        uint8 hostMove,
        uint8 guestMove,
        uint8 reveals,
        address caller
    ) public {
        VM.assume(stake > BYSTANDERS_STAKE && hostMove < 3 && guestMove < 3);
        Game game = deploy();
        commit(game, HOST, stake, keccak256(abi.encodePacked(hostMove, "host")));
        commit(game, GUEST, stake, keccak256(abi.encodePacked(guestMove, "guest")));
        if (reveals & 1 != 0) succeed(game, caller, abi.encodeCall(Game.showMyMove, (2, "host")));
        if (reveals & 2 != 0) succeed(game, caller, abi.encodeCall(Game.showMyMove, (3, "guest")));
        VM.roll(100);
        if (reveals & 3 != 3) succeed(game, caller, abi.encodeCall(Game.claimAnExpiredMove, (2)));

        uint256 fee = game.ownerCollect();
        assert(address(game).balance == fee + BYSTANDERS_STAKE);
        unchecked {
            assert(HOST.balance + GUEST.balance + fee == 2 * uint256(stake));
        }
        assert(game.seeAmove(0) == Game.Result.wait);
    }

    function check_anOfferGoesBackToItsHostAlone(uint96 stake, bytes32 hash, bool cancel, address caller) public {
        VM.assume(stake > BYSTANDERS_STAKE);
        Game game = deploy();
        commit(game, HOST, stake, hash);
        VM.roll(100);
        if (cancel) succeed(game, HOST, abi.encodeCall(Game.cancelMove, (2)));
        else succeed(game, caller, abi.encodeCall(Game.claimAnExpiredMove, (2)));
        assert(HOST.balance == stake && address(game).balance == BYSTANDERS_STAKE);
    }

    function deploy() private returns (Game game) {
        string[] memory moves = new string[](3);
        (moves[0], moves[1], moves[2]) = ("a", "b", "c");
        game = new RockPaperScissors(OWNER, moves, 500, 1000, 10, 10, 1);
        commit(game, BYSTANDER, BYSTANDERS_STAKE, 0);
    }

    function commit(Game game, address player, uint256 stake, bytes32 hash) private {
        VM.deal(player, stake);
        VM.prank(player);
        game.makeAmove{value: stake}(hash);
    }

    /// halmos drops a path that reverts, so a call that must go through is asserted to.
    function succeed(Game game, address caller, bytes memory call) private {
        VM.prank(caller);
        (bool succeeded,) = address(game).call(call);
        assert(succeeded);
    }
}
