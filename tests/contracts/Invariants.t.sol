// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {Crowd} from "./support/Crowd.sol";
import {Fuzzed} from "./support/Fuzzed.sol";
import {Mob} from "./support/Mob.sol";

contract CrowdInvariants is Fuzzed {
    function setUp() public {
        target = address(new Crowd());
        actions = [Crowd.end.selector, Crowd.wait.selector, Crowd.withdraw.selector];
        actions.push(Crowd.collect.selector);
        actions.push(Crowd.forceIn.selector);
        for (uint256 i = 0; i < 4; i++) {
            actions.push(Crowd.commit.selector);
            actions.push(Crowd.reveal.selector);
        }
    }

    function invariant_theContractAgreesWithTheBooks() public view {
        Crowd(target).audit();
    }

    function afterInvariant() public {
        Crowd(target).everyoneLeaves();
    }
}

contract ReentrancyInvariants is Fuzzed {
    function setUp() public {
        target = address(new Mob());
        actions = [Mob.act.selector];
    }

    function invariant_theContractHoldsWhatItOwes() public view {
        Mob(target).audit();
    }

    function afterInvariant() public {
        Mob(target).everyoneLeaves();
    }
}
