// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors as Game} from "../../../contracts/IRockPaperScissors.sol";
import {Recipient} from "./Recipient.sol";
import {Table} from "./Table.sol";
import {VM} from "./Vm.sol";

/// Players, the owner among them, who call any function from inside a payment.
/// What a re-entrant call did cannot be predicted, so this audits from the views alone.
contract Mob is Table {
    Recipient[4] private _members;
    mapping(uint256 index => Game.Result) private _seen;
    uint256 private _indices;

    constructor() {
        Game.Settings memory settings = defaults(3);
        for (uint256 i = 0; i < 4; i++) {
            _members[i] = new Recipient(Recipient.Mood.Accept);
            VM.deal(address(_members[i]), 1e30);
        }
        settings.firstOwner = address(_members[0]);
        game = deploy(settings);
    }

    /// Makes one call as a member, who is set to make another whenever they are paid.
    function act(uint8 who, uint256 outer, uint256 inner) external {
        Recipient member = _members[who % 4];
        (bytes memory call, uint256 value) = pick(address(member), inner);
        if (who % 32 < 4) member.setMood(Recipient.Mood.Revert);
        else member.reenterWith(call, value);
        (call, value) = pick(address(member), outer);
        VM.prank(address(member));
        (bool mayFail,) = address(game).call{value: value}(call);
        mayFail;
        pass(who % 2);

        for (; game.seeAmove(_indices) != Game.Result.bad; _indices += 2) {
            _seen[_indices] = Game.Result.wait;
        }
        for (uint256 index = 0; index < _indices; index += 2) {
            Game.Result before = _seen[index];
            _seen[index] = game.seeAmove(index);
            assert(before == _seen[index] || (before > Game.Result.win && before != Game.Result.refunded));
        }
    }

    function audit() public view {
        uint256 owed = game.ownerCollect();
        (Game.Match[] memory live,,) = game.liveMatches(0, type(uint32).max);
        for (uint256 i = 0; i < live.length; i++) {
            owed += uint256(live[i].stake) * (live[i].results[0] == Game.Result.wait ? 1 : 2);
        }
        for (uint256 i = 0; i < 4; i++) {
            owed += game.credit(address(_members[i]));
        }
        VM.assertEq(address(game).balance, owed);
    }

    function everyoneLeaves() external {
        for (uint256 i = 0; i < 4; i++) {
            _members[i].setMood(Recipient.Mood.Accept);
        }
        pass(OFFER_BLOCKS + 1);
        (Game.Match[] memory live,,) = game.liveMatches(0, type(uint32).max);
        for (uint256 i = 0; i < live.length; i++) {
            game.claimAnExpiredMove(live[i].index);
        }
        VM.prank(game.owner());
        game.collect();
        for (uint256 i = 0; i < 4; i++) {
            if (game.credit(address(_members[i])) == 0) continue;
            VM.prank(address(_members[i]));
            game.withdraw(ALICE);
        }
        VM.assertEq(address(game).balance, 0);
    }

    function pick(address member, uint256 seed) private view returns (bytes memory call, uint256 value) {
        bytes32 dice = keccak256(abi.encode(seed, member, _indices));
        uint8 kind = uint8(dice[0]) % 16;
        // A seat of the last two matches or of the next.
        uint256 index = (_indices < 4 ? 0 : _indices - 4) + uint8(dice[1]) % 5;
        address other = address(_members[uint8(dice[2]) % 4]);
        bytes32 hash = seal(member, uint8(dice[3]) % 3);
        if (kind < 4) return (abi.encodeCall(Game.makeAmove, (hash)), STAKE + kind % 2);
        if (kind < 5) return (abi.encodeCall(Game.makeAmoveWith, (hash, other, ANY_BLOCK, 5)), STAKE);
        if (kind < 10) {
            (Game.Match memory found,) = game.getMatch(index);
            return (abi.encodeCall(Game.showMyMove, (index, nonceOf(found.players[index % 2]))), 0);
        }
        bytes[6] memory rest = [
            abi.encodeCall(Game.claimAnExpiredMove, (index)),
            abi.encodeCall(Game.cancelMove, (index)),
            abi.encodeCall(Game.withdraw, (member)),
            abi.encodeCall(Game.collect, ()),
            abi.encodeCall(Game.transferOwnership, (other)),
            abi.encodeCall(Game.acceptOwnership, ())
        ];
        return (rest[kind - 10], 0);
    }
}
