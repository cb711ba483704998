// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ISeries} from "../../contracts/ISeries.sol";
import {Series} from "../../contracts/Series.sol";
import {VM} from "../contracts/support/Vm.sol";

/// A solver cannot sign, so this posts a turn as `play` leaves it.
contract Postable is Series {
    constructor(address firstOwner, string[] memory moves) Series(firstOwner, moves, 500, 1000, 10, 1) {}

    function post(uint64 id, uint32 number) external {
        (_tables[id >> 32].number, _tables[id >> 32].deadline) = (number, 50);
    }
}

/// Symbolic checks, which halmos proves for every value that the assumptions allow.
contract SeriesProofs {
    address private constant HOST = address(0xA11CE);
    address private constant GUEST = address(0xB0B00);
    address private constant BYSTANDER = address(0xCA401);
    /// The bystander's offer is at table 0.
    uint64 private constant ID = 1 << 32 | 1;

    Postable private _series;

    function setUp() public {
        string[] memory moves = new string[](3);
        (moves[0], moves[1], moves[2]) = ("a", "b", "c");
        _series = new Postable(address(0x0A11), moves);
        offer(1, BYSTANDER, 1);
    }

    function check_silenceAtAnyTurnCostsTheSilentPlayerAlone(uint96 stake, uint32 number, address caller) public {
        VM.assume(number != 0);
        start(stake);
        _series.post(ID, number);
        VM.roll(51);
        succeed(caller, abi.encodeCall(ISeries.claim, (ID)));
        (address present, address silent) = number % 2 == 1 ? (GUEST, HOST) : (HOST, GUEST);
        expectPaid(stake);
        assert(present.balance >= stake);
        assert(number <= 2 ? _series.ownerCollect() == 0 : silent.balance == 0);
    }

    /// `play` and `close` end a series by the same code.
    function check_aConcessionPaysThePotToThePlayersAndTheOwner(uint96 stake, bool byHost) public {
        start(stake);
        succeed(byHost ? HOST : GUEST, abi.encodeCall(ISeries.resign, (ID)));
        expectPaid(stake);
        assert((byHost ? GUEST : HOST).balance >= stake);
    }

    function check_anOfferGoesBackToItsHostAlone(uint96 stake, address caller) public {
        VM.assume(stake != 0);
        offer(ID, HOST, stake);
        VM.roll(21);
        succeed(caller, abi.encodeCall(ISeries.cancel, (ID)));
        assert(HOST.balance == stake && address(_series).balance == 1);
    }

    function offer(uint64 id, address host, uint256 stake) private {
        VM.deal(host, stake);
        VM.prank(host);
        _series.open{value: stake}(id, address(1), address(0), 3, 20, 0, 0);
    }

    function start(uint96 stake) private {
        VM.assume(stake != 0);
        offer(ID, HOST, stake);
        VM.deal(GUEST, stake);
        VM.prank(GUEST);
        _series.join{value: stake}(ID, address(1), address(2), 3, 20);
    }

    function expectPaid(uint96 stake) private view {
        uint256 fee = _series.ownerCollect();
        assert(address(_series).balance == fee + 1);
        unchecked {
            assert(HOST.balance + GUEST.balance + fee == 2 * uint256(stake));
        }
        (ISeries.Info memory bystanders,) = _series.getSeries(1);
        assert(bystanders.status == ISeries.Status.Offered);
    }

    /// halmos drops a path that reverts, so a call that must go through is asserted to.
    function succeed(address caller, bytes memory call) private {
        VM.prank(caller);
        (bool succeeded,) = address(_series).call(call);
        assert(succeeded);
    }
}
