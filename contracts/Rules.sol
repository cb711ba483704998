// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors} from "./IRockPaperScissors.sol";

// Moves are 0 to 254, which leaves this value for one that was not revealed.
uint8 constant HIDDEN = 255;

/// @notice Who wins and what it pays. No state.
library Rules {
    uint256 private constant BPS = 10_000;

    /// @dev The final result for the player of `own`. A hidden move forfeits.
    function result(uint256 own, uint256 other, uint256 moveCount) internal pure returns (IRockPaperScissors.Result) {
        if (own == other) return own == HIDDEN ? IRockPaperScissors.Result.refunded : IRockPaperScissors.Result.tie;
        if (own == HIDDEN) return IRockPaperScissors.Result.lose;
        if (other == HIDDEN) return IRockPaperScissors.Result.win;
        unchecked {
            // (own - other) mod moveCount, for moves under moveCount, in a form that a solver can follow.
            uint256 ahead = own > other ? own - other : own + moveCount - other;
            return ahead <= moveCount / 2 ? IRockPaperScissors.Result.win : IRockPaperScissors.Result.lose;
        }
    }

    /// @dev Divides a decided pot. The winner takes what rounding leaves, so no wei is stranded.
    function split(uint256 stake, uint256 feeBps, uint256 bondBps)
        internal
        pure
        returns (uint256 prize, uint256 bond, uint256 fee)
    {
        unchecked {
            // A stake has 96 bits, and fee and bond together are at most 35% of the pot.
            fee = 2 * stake * feeBps / BPS;
            bond = stake * bondBps / BPS;
            prize = 2 * stake - fee - bond;
        }
    }

    /// @dev The move to which `nonce` opens `commitment`, or HIDDEN.
    function open(bytes32 commitment, string calldata nonce, uint256 moveCount) internal pure returns (uint8 move) {
        // One scratch buffer, of which only the first byte changes, makes 255 tries affordable.
        // slither-disable-next-line assembly
        assembly ("memory-safe") {
            let buffer := mload(0x40)
            let size := add(nonce.length, 1)
            calldatacopy(add(buffer, 1), nonce.offset, nonce.length)
            move := HIDDEN
            for { let guess := 0 } lt(guess, moveCount) { guess := add(guess, 1) } {
                mstore8(buffer, guess)
                if eq(keccak256(buffer, size), commitment) {
                    move := guess
                    break
                }
            }
        }
    }
}
