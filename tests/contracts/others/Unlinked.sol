// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

library Elsewhere {
    function next(uint256 number) external pure returns (uint256) {
        return number + 1;
    }
}

/// @notice Its artifact has a gap where the library's address should be.
contract Unlinked {
    function seeAmove(uint256 index) external pure returns (uint256) {
        return Elsewhere.next(index);
    }
}
