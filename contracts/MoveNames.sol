// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors} from "./IRockPaperScissors.sol";

/// @notice The names of the moves, which only clients care about.
abstract contract MoveNames {
    // forge lint wants immutables in capitals.
    // slither-disable-next-line naming-convention
    uint256 internal immutable MOVE_COUNT;

    // One slot a name. As strings the longest would take two, and 255 of those pass a transaction's gas cap.
    bytes32[255] private _words;
    uint8[255] private _lengths;

    constructor(string[] memory names) {
        require(names.length >= 3 && names.length <= 255 && names.length % 2 == 1, IRockPaperScissors.BadMoves());
        MOVE_COUNT = names.length;
        // Only what the loop has written is read.
        // slither-disable-next-line uninitialized-local
        bytes32[255] memory seen;
        for (uint256 i = 0; i < names.length; i++) {
            bytes memory name = bytes(names[i]);
            require(name.length != 0 && name.length <= 32, IRockPaperScissors.BadMoves());
            bytes32 nameHash = keccak256(name);
            for (uint256 j = 0; j < i; j++) {
                require(seen[j] != nameHash, IRockPaperScissors.BadMoves());
            }
            seen[i] = nameHash;
            // forge-lint: disable-next-line(unsafe-typecast)
            (_words[i], _lengths[i]) = (bytes32(name), uint8(name.length)); // The length was checked above.
        }
    }

    function _moveNames() internal view returns (string[] memory names) {
        names = new string[](MOVE_COUNT);
        for (uint256 i = 0; i < names.length; i++) {
            bytes32 word = _words[i];
            bytes memory name = new bytes(_lengths[i]);
            for (uint256 j = 0; j < name.length; j++) {
                name[j] = word[j];
            }
            names[i] = string(name);
        }
    }
}
