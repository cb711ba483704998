// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

import {ISeries} from "../../../contracts/ISeries.sol";
import {VM} from "./Vm.sol";

/// A deployed series contract and short words for playing on it. Alice hosts and Bob joins, first to two wins.
abstract contract SeriesTable {
    address internal constant OWNER = address(0x0A11);
    address internal constant ALICE = address(0xA11CE);
    address internal constant BOB = address(0xB0B00);
    address internal constant CAROL = address(0xCA401);
    uint256 internal constant HOST_KEY = 0x1111;
    uint256 internal constant GUEST_KEY = 0x2222;
    uint8 internal constant ROCK = 0;
    uint8 internal constant PAPER = 1;
    uint8 internal constant SCISSORS = 2;
    uint8 internal constant WINS = 2;
    uint32 internal constant WINDOW = 10;
    uint96 internal constant MIN_STAKE = 100;
    uint256 internal constant STAKE = 1 ether;
    uint40 internal constant ANY_BLOCK = type(uint40).max;
    bytes32 internal constant CONTACT = keccak256("contact");
    bytes6 internal constant ROUTE = 0x7f0000011f90;
    bytes32 internal constant UNUSED = bytes32(uint256(1));
    string internal constant NONCE = "the host's nonce";

    ISeries internal series;
    /// The series that the words below are about.
    uint64 internal id;
    ISeries.Turn internal none;

    function setUp() public virtual {
        VM.roll(100);
        series = deploy(defaults(3));
    }

    function defaults(uint256 moveCount) internal pure returns (ISeries.Settings memory settings) {
        settings.firstOwner = OWNER;
        settings.moves = new string[](moveCount);
        for (uint256 i = 0; i < moveCount; i++) {
            settings.moves[i] = string(abi.encode(i));
        }
        (settings.feeBps, settings.bondBps, settings.moveTimeOut, settings.minStake) = (500, 1000, WINDOW, MIN_STAKE);
    }

    function deploy(ISeries.Settings memory s) public returns (ISeries deployed) {
        bytes memory code = bytes.concat(
            VM.getCode("Series.sol:Series"),
            abi.encode(s.firstOwner, s.moves, s.feeBps, s.bondBps, s.moveTimeOut, s.minStake)
        );
        assembly ("memory-safe") {
            deployed := create(0, add(code, 32), mload(code))
            if iszero(deployed) {
                returndatacopy(code, 0, returndatasize())
                revert(code, returndatasize())
            }
        }
    }

    /// Gives the player exactly the stake, so that their balance afterwards is what the series paid them.
    function fund(address player, uint256 amount) internal {
        VM.deal(player, player.balance + amount);
        VM.prank(player);
    }

    function offer(address host, address guest, uint256 stake, uint40 joinBy) internal returns (uint64) {
        id = series.nextId(0);
        fund(host, stake);
        series.open{value: stake}(id, VM.addr(HOST_KEY), guest, WINS, joinBy, CONTACT, ROUTE);
        return id;
    }

    function join(address guest, uint256 stake) internal {
        fund(guest, stake);
        series.join{value: stake}(id, VM.addr(HOST_KEY), VM.addr(GUEST_KEY), WINS, ANY_BLOCK);
    }

    function start(address host, address guest) internal returns (uint64) {
        offer(host, address(0), STAKE, ANY_BLOCK);
        join(guest, STAKE);
        return id;
    }

    function resign(address player) internal {
        VM.prank(player);
        series.resign(id);
    }

    function seal(uint8 move) internal pure returns (bytes32) {
        return keccak256(abi.encodePacked(move, NONCE));
    }

    function sign(uint256 key, string memory typeName, bytes memory fields) internal view returns (bytes32, bytes32) {
        bytes32 domain = keccak256(
            abi.encode(
                keccak256("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"),
                keccak256("rps series"),
                keccak256("1"),
                VM.getChainId(),
                series
            )
        );
        bytes memory parties = abi.encode(keccak256(bytes(typeName)), id, VM.addr(HOST_KEY), VM.addr(GUEST_KEY));
        (uint8 v, bytes32 r, bytes32 s) =
            VM.sign(key, keccak256(abi.encodePacked(hex"1901", domain, keccak256(bytes.concat(parties, fields)))));
        return (r, s | bytes32(uint256(v - 27) << 255));
    }

    function signedBy(uint256 key, ISeries.Turn memory t) internal view returns (ISeries.Turn memory) {
        (t.r, t.vs) = sign(
            key,
            "Turn(uint64 id,address hostKey,address guestKey,uint32 number,uint8 hostWins,uint8 guestWins,uint8 move,bytes32 commitment)",
            abi.encode(t.number, t.hostWins, t.guestWins, t.move, t.commitment)
        );
        return t;
    }

    /// Signed by whoever that number belongs to.
    function turn(uint32 number, uint8 hostWins, uint8 guestWins, uint8 move, bytes32 commitment)
        internal
        view
        returns (ISeries.Turn memory t)
    {
        (t.number, t.hostWins, t.guestWins, t.move, t.commitment) = (number, hostWins, guestWins, move, commitment);
        return signedBy(number % 2 == 1 ? GUEST_KEY : HOST_KEY, t);
    }

    /// A turn of a series in which both play rock for ever.
    function tie(uint32 number) internal view returns (ISeries.Turn memory) {
        return turn(number, 0, 0, ROCK, number == 1 ? UNUSED : seal(ROCK));
    }

    function postTie(uint32 number) internal {
        series.play(id, number > 2 ? tie(number - 1) : none, tie(number), NONCE);
    }

    function concession(uint256 key) internal view returns (bytes32 r, bytes32 vs) {
        return sign(key, "Concede(uint64 id,address hostKey,address guestKey)", "");
    }

    function concede(uint256 key) internal {
        (bytes32 r, bytes32 vs) = concession(key);
        series.close(id, r, vs);
    }

    function pass(uint256 blocks) internal {
        VM.roll(VM.getBlockNumber() + blocks);
    }

    function info() internal view returns (ISeries.Info memory found) {
        (found,) = series.getSeries(id);
    }

    function expectRefusal(bytes4 refusal, ISeries.Turn memory last, ISeries.Turn memory next) internal {
        VM.expectRevert(refusal);
        series.play(id, last, next, NONCE);
    }

    /// In hundredths of the stake. Of an ended series nothing but its status may show.
    function expectEnding(ISeries.Status status, uint256 alice, uint256 bob, uint256 fees) internal view {
        ISeries.Info memory expected;
        expected.status = status;
        VM.assertEq(abi.encode(info()), abi.encode(expected));
        VM.assertEq(ALICE.balance, alice * STAKE / 100);
        VM.assertEq(BOB.balance, bob * STAKE / 100);
        VM.assertEq(series.ownerCollect(), fees * STAKE / 100);
        VM.assertEq(address(series).balance, fees * STAKE / 100);
    }
}
