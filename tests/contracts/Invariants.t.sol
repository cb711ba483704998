// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {Crowd} from "./support/Crowd.sol";
import {Mob} from "./support/Mob.sol";

abstract contract Fuzzed {
    struct FuzzSelector {
        address addr;
        bytes4[] selectors;
    }

    address internal target;
    /// A selector that is listed twice is called twice as often.
    bytes4[] internal actions;

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = target;
    }

    function targetSelectors() external view returns (FuzzSelector[] memory targets) {
        targets = new FuzzSelector[](1);
        targets[0] = FuzzSelector({addr: target, selectors: actions});
    }
}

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
