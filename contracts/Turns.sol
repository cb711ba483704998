// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {IRockPaperScissors} from "./IRockPaperScissors.sol";
import {ISeries} from "./ISeries.sol";
import {Rules} from "./Rules.sol";

/// @notice Who signed what, and whether one turn follows another. No state.
library Turns {
    /// @dev What ties a signature to one series.
    struct Parties {
        uint64 id;
        address hostKey;
        address guestKey;
    }

    bytes32 private constant DOMAIN =
        keccak256("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)");
    bytes32 private constant TURN = keccak256(
        "Turn(uint64 id,address hostKey,address guestKey,uint32 number,uint8 hostWins,uint8 guestWins,uint8 move,bytes32 commitment)"
    );
    bytes32 private constant CONCEDE = keccak256("Concede(uint64 id,address hostKey,address guestKey)");
    /// @dev Half the order of secp256k1. Each signature has a twin with an `s` above it.
    uint256 private constant HIGHEST_S = 0x7FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF5D576E7357A4501DDFE92F46681B20A0;

    /// @dev Reverts unless `next` is a valid turn after `last`.
    function judge(
        Parties memory parties,
        ISeries.Turn calldata last,
        ISeries.Turn calldata next,
        string calldata nonce,
        uint256 moveCount
    ) internal view {
        _check(parties, next, moveCount);
        (uint256 hostWins, uint256 guestWins) = (0, 0);
        if (next.number > 2) {
            require(last.number == next.number - 1, ISeries.BadTurn());
            _check(parties, last, moveCount);
            (hostWins, guestWins) = (last.hostWins, last.guestWins);
            if (isGuests(next.number)) {
                require(next.commitment == last.commitment, ISeries.BadTurn());
            } else {
                require(keccak256(abi.encodePacked(next.move, nonce)) == last.commitment, ISeries.WrongNonce());
                IRockPaperScissors.Result result = Rules.result(next.move, last.move, moveCount);
                if (result == IRockPaperScissors.Result.win) hostWins++;
                if (result == IRockPaperScissors.Result.lose) guestWins++;
            }
        }
        require(next.hostWins == hostWins && next.guestWins == guestWins, ISeries.BadTurn());
    }

    /// @dev The key that signed this concession, or zero.
    function conceder(Parties memory parties, bytes32 r, bytes32 vs) internal view returns (address) {
        return _signer(abi.encode(CONCEDE, parties), r, vs);
    }

    function isGuests(uint256 number) internal pure returns (bool) {
        return number % 2 == 1;
    }

    function _check(Parties memory parties, ISeries.Turn calldata turn, uint256 moveCount) private view {
        bytes memory message =
            abi.encode(TURN, parties, turn.number, turn.hostWins, turn.guestWins, turn.move, turn.commitment);
        address key = isGuests(turn.number) ? parties.guestKey : parties.hostKey;
        require(_signer(message, turn.r, turn.vs) == key, ISeries.BadSignature());
        require(turn.move < moveCount, ISeries.BadTurn());
    }

    /// @dev Zero, which is nobody's key, if the signature is malformed.
    function _signer(bytes memory message, bytes32 r, bytes32 vs) private view returns (address) {
        uint256 s = uint256(vs) & type(uint256).max >> 1;
        if (s > HIGHEST_S) return address(0);
        // Assembly would save a thousandth of a series' gas.
        // forge-lint: disable-start(asm-keccak256)
        bytes32 domain =
            keccak256(abi.encode(DOMAIN, keccak256("rps series"), keccak256("1"), block.chainid, address(this)));
        bytes32 digest = keccak256(abi.encodePacked("\x19\x01", domain, keccak256(message)));
        // forge-lint: disable-end(asm-keccak256)
        return ecrecover(digest, uint256(vs) == s ? 27 : 28, r, bytes32(s));
    }
}
