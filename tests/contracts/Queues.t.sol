// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors as Game} from "../../contracts/IRockPaperScissors.sol";
import {Table} from "./support/Table.sol";
import {VM} from "./support/Vm.sol";

contract QueuesTest is Table {
    function refusedStake(address player, bytes32 hash, uint256 amount, bytes4 reason) private {
        VM.expectRevert(reason);
        fund(player, amount);
        game.makeAmove{value: amount}(hash);
    }

    function test_offerThenJoin() public {
        VM.expectEmit(address(game));
        emit Game.Offered(0, address(0), STAKE, 100 + OFFER_BLOCKS);
        VM.expectEmit(address(game));
        emit Game.MakeAmove(ALICE, 0);
        VM.assertEq(stake(ALICE, ROCK, STAKE), 0);
        expectResults(0, Game.Result.wait, Game.Result.bad);

        VM.expectEmit(address(game));
        emit Game.MakeAmove(BOB, 1);
        VM.assertEq(stake(BOB, PAPER, STAKE), 1);
        expectResults(0, Game.Result.opponent_not_showed, Game.Result.opponent_not_showed);
    }

    function test_stakeLimits() public {
        refusedStake(ALICE, 0, MIN_STAKE - 1, Game.StakeOutOfRange.selector);
        refusedStake(ALICE, 0, uint256(type(uint96).max) + 1, Game.StakeOutOfRange.selector);
        VM.assertEq(stake(ALICE, ROCK, MIN_STAKE), 0);
        VM.assertEq(stake(ALICE, ROCK, type(uint96).max), 2);
    }

    function test_eachStakeHasItsOwnQueue() public {
        stake(ALICE, ROCK, STAKE);
        VM.assertEq(stake(BOB, ROCK, STAKE + 1), 2);
        VM.assertEq(stake(BOB, ROCK, STAKE - 1), 4);
        VM.assertEq(stake(CAROL, ROCK, STAKE + 1), 3);
        VM.assertEq(stake(CAROL, ROCK, STAKE), 1);
    }

    function test_aThirdPlayerStartsANewMatch() public {
        pair(ALICE, ROCK, BOB, PAPER);
        VM.assertEq(stake(CAROL, ROCK, STAKE), 2);
        (Game.Match memory first,) = game.getMatch(0);
        VM.assertEq(first.players[1], BOB);
    }

    function test_anOfferIsLiveThroughItsLastBlockOnly() public {
        stake(ALICE, ROCK, STAKE);
        pass(OFFER_BLOCKS);
        VM.assertEq(stake(BOB, ROCK, STAKE), 1);
        stake(ALICE, ROCK, STAKE);
        pass(OFFER_BLOCKS + 1);
        VM.assertEq(stake(BOB, ROCK, STAKE), 4);
    }

    function test_refundingALapsedOfferLeavesItsReplacementQueued() public {
        stake(ALICE, ROCK, STAKE);
        pass(OFFER_BLOCKS + 1);
        VM.assertEq(stake(ALICE, PAPER, STAKE), 2);
        game.claimAnExpiredMove(0);
        VM.assertEq(stake(BOB, ROCK, STAKE), 3);
    }

    function test_aCancelledOfferCannotBeJoined() public {
        cancel(stake(ALICE, ROCK, STAKE), ALICE);
        VM.assertEq(stake(BOB, ROCK, STAKE), 2);
    }

    function test_ownOfferIsRefused() public {
        stake(ALICE, ROCK, STAKE);
        refusedStake(ALICE, seal(ALICE, PAPER), STAKE, Game.OwnOffer.selector);
        challenge(ALICE, BOB, STAKE);
        VM.expectRevert(Game.OwnOffer.selector);
        fund(ALICE, STAKE);
        game.makeAmoveWith{value: STAKE}(0, BOB, ANY_BLOCK, 1);
    }

    function test_aCopiedCommitmentIsRefused() public {
        stake(ALICE, ROCK, STAKE);
        refusedStake(BOB, seal(ALICE, ROCK), STAKE, Game.CopiedCommitment.selector);
    }

    function test_namingOneselfIsRefused() public {
        VM.expectRevert(Game.SelfOpponent.selector);
        fund(ALICE, STAKE);
        game.makeAmoveWith{value: STAKE}(0, ALICE, ANY_BLOCK, 1);
    }

    function test_friendsPairInEitherOrderPastStrangers() public {
        stake(CAROL, ROCK, STAKE);
        VM.assertEq(challenge(ALICE, BOB, STAKE), 2);
        VM.assertEq(challenge(CAROL, ALICE, STAKE), 4);
        VM.assertEq(challenge(CAROL, BOB, STAKE), 6);
        VM.assertEq(challenge(BOB, ALICE, STAKE + 1), 8);
        VM.assertEq(challenge(BOB, ALICE, STAKE), 3);
        VM.assertEq(challenge(ALICE, BOB, STAKE + 1), 9);
        expectResults(0, Game.Result.wait, Game.Result.bad);
    }

    function test_theOpenQueueDoesNotJoinAPrivateOffer() public {
        challenge(ALICE, BOB, STAKE);
        VM.assertEq(stake(BOB, ROCK, STAKE), 2);
    }

    function test_mineByIsTheLastBlock() public {
        fund(ALICE, STAKE);
        game.makeAmoveWith{value: STAKE}(0, address(0), 100, 1);
        VM.expectRevert(Game.MinedTooLate.selector);
        fund(BOB, STAKE);
        game.makeAmoveWith{value: STAKE}(seal(BOB, ROCK), address(0), 99, 1);
    }

    function test_offerBlocksSetsTheOffersLife() public {
        fund(ALICE, STAKE);
        game.makeAmoveWith{value: STAKE}(0, address(0), ANY_BLOCK, type(uint32).max);
        (Game.Match memory offer,) = game.getMatch(0);
        VM.assertEq(offer.deadline, 100 + uint256(type(uint32).max));
    }

    function test_zeroOfferBlocksJoinsOrReverts() public {
        VM.expectRevert(Game.NoOffer.selector);
        fund(BOB, STAKE);
        game.makeAmoveWith{value: STAKE}(0, address(0), ANY_BLOCK, 0);
        stake(ALICE, ROCK, STAKE);
        fund(BOB, STAKE);
        VM.assertEq(game.makeAmoveWith{value: STAKE}(0, address(0), ANY_BLOCK, 0), 1);
    }

    function test_plainTransfersAreRefused() public {
        fund(ALICE, 1);
        (bool sent, bytes memory reason) = address(game).call{value: 1}("");
        assert(!sent);
        VM.assertEq(reason, abi.encodePacked(Game.PlainTransfer.selector));
    }
}
