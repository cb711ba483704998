// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors as Game} from "../../contracts/IRockPaperScissors.sol";
import {Table} from "./support/Table.sol";
import {VM} from "./support/Vm.sol";

contract SettingsTest is Table {
    function refused(Game.Settings memory settings, bytes4 reason) private {
        VM.expectRevert(reason);
        this.deploy(settings);
    }

    function accepted(Game.Settings memory settings) private {
        VM.assertEq(abi.encode(deploy(settings).settings()), abi.encode(settings));
    }

    function test_moveCountIsOddFrom3To255() public {
        accepted(defaults(3));
        accepted(defaults(255));
        uint16[6] memory counts = [0, 1, 2, 4, 254, 257];
        for (uint256 i = 0; i < counts.length; i++) {
            refused(defaults(counts[i]), Game.BadMoves.selector);
        }
    }

    function test_namesHave1To32Bytes() public {
        for (uint256 i = 0; i < 3; i++) {
            Game.Settings memory s = defaults(3);
            s.moves[i] = "x";
            accepted(s);
            s.moves[i] = "";
            refused(s, Game.BadMoves.selector);
            s.moves[i] = string(new bytes(33));
            refused(s, Game.BadMoves.selector);
        }
    }

    function test_namesAreDistinctWhereverTheyStand() public {
        for (uint256 i = 0; i < 5; i++) {
            for (uint256 j = 0; j < i; j++) {
                Game.Settings memory s = defaults(5);
                s.moves[i] = s.moves[j];
                refused(s, Game.BadMoves.selector);
            }
        }
    }

    function test_feeAndBondLimits() public {
        Game.Settings memory s = defaults(3);
        (s.feeBps, s.bondBps) = (0, 0);
        accepted(s);
        (s.feeBps, s.bondBps) = (1000, 5000);
        accepted(s);
        (s.feeBps, s.bondBps) = (1001, 5000);
        refused(s, Game.BadSettings.selector);
        (s.feeBps, s.bondBps) = (1000, 5001);
        refused(s, Game.BadSettings.selector);
    }

    function test_windowsAndMinimumAreAtLeastOne() public {
        Game.Settings memory s = defaults(3);
        (s.moveTimeOut, s.offerTimeOut, s.minStake) = (1, 1, 1);
        accepted(s);
        (s.moveTimeOut, s.offerTimeOut, s.minStake) = (0, 1, 1);
        refused(s, Game.BadSettings.selector);
        (s.moveTimeOut, s.offerTimeOut, s.minStake) = (1, 0, 1);
        refused(s, Game.BadSettings.selector);
        (s.moveTimeOut, s.offerTimeOut, s.minStake) = (1, 1, 0);
        refused(s, Game.BadSettings.selector);
    }

    function test_ownerIsNotZero() public {
        Game.Settings memory s = defaults(3);
        s.firstOwner = address(0);
        refused(s, Game.ZeroAddress.selector);
    }
}
