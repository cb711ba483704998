// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.28;

/// @notice A game that is sound, but for the one fault that its constructor is given. It is as unlike ours as the four
/// functions allow: it counts in seconds, numbers its seats from 1, has its own hash, and pays only through `withdraw`.
contract Faulty {
    struct Seat {
        address player;
        uint256 stake;
        bytes32 hash;
        uint256 rival;
        uint256 deadline;
        uint8 move;
        uint8 reveals;
        bool isOver;
    }

    bytes32 private immutable FAULT;
    mapping(uint256 => Seat) private _seats;
    mapping(address => uint256) private _owed;
    uint256 private _latest;

    event MakeAmove(address indexed player, uint256 index);

    error Refused(string rule);

    constructor(string memory fault) {
        FAULT = keccak256(bytes(fault));
        require(!_has("constructor-reverts"), Refused("no"));
        while (_has("constructor-loops")) _latest++;
    }

    receive() external payable {
        require(_has("plain-transfer"), Refused("call a function"));
    }

    function makeAmove(bytes32 hash) external payable returns (uint256 index) {
        while (_has("stake-loops")) _latest++;
        Seat storage last = _seats[_latest];
        bool takesASeat = _has("third-player") && last.rival != 0 && !last.isOver;
        index = takesASeat ? _latest : ++_latest;
        Seat storage seat = _seats[index];
        (seat.player, seat.stake, seat.hash) = (msg.sender, msg.value, hash);
        seat.deadline = block.timestamp + 3 days;
        if (index > 1 && last.rival == 0 && !last.isOver) {
            require(last.stake == msg.value, Refused("match the stake"));
            require(last.hash != hash || _has("copied"), Refused("no copies"));
            (last.rival, last.deadline, seat.rival) = (index, seat.deadline, index - 1);
        }
        if (!_has("no-event")) emit MakeAmove(msg.sender, index);
    }

    function showMyMove(uint256 index, string calldata nonce) external {
        if (_has("stolen-reveal")) _seats[index].player = msg.sender;
        (Seat storage seat, Seat storage rival) = _own(index);
        require(seat.rival != 0, Refused("wait for a rival"));
        require(seat.reveals == 0 || _has("double-reveal"), Refused("reveal once"));
        uint8 move = 0;
        while (move < 3 && makeMoveHash(nonce, move) != seat.hash) move++;
        require(move < 3 || _has("changed"), Refused("wrong nonce"));
        seat.move = move % 3;
        if (++seat.reveals + rival.reveals < 2) return;

        uint256 shares = (4 + seat.move - rival.move) % 3;
        if (_has("win")) shares = 2 - shares;
        uint256 share = shares == 1 && _has("tie") ? seat.stake - 1 : seat.stake;
        _end(seat, shares * share);
        _end(rival, (2 - shares) * share);
    }

    function claimAnExpiredMove(uint256 index) external {
        (Seat storage seat, Seat storage rival) = _own(index);
        // forge-lint: disable-next-line(block-timestamp)
        require(block.timestamp > seat.deadline || _has("early-claim"), Refused("too early"));
        if (seat.reveals > 0) {
            require(!_has("silent"), Refused("wait for the rival"));
            _end(seat, 2 * seat.stake);
            _end(rival, 0);
            seat.isOver = !_has("paid-twice");
        } else {
            require(seat.rival != 0 && rival.reveals == 0 && !_has("both-silent"), Refused("nothing to claim"));
            _end(seat, seat.stake);
            _end(rival, seat.stake);
        }
    }

    function cancelMove(uint256 index) external {
        (Seat storage seat, Seat storage rival) = _own(index);
        require(seat.rival == 0 ? !_has("no-opponent") : _has("late-cancel"), Refused("no way back"));
        _end(seat, seat.stake);
        _end(rival, rival.stake);
    }

    function withdraw() external {
        uint256 amount = _owed[msg.sender];
        if (!_has("paid-while-being-paid")) _owed[msg.sender] = 0;
        _send(msg.sender, amount);
        _owed[msg.sender] = 0;
    }

    function seeAmove(uint256 index) external view returns (uint8) {
        (Seat storage seat, Seat storage rival) = (_seats[index], _seats[_seats[index].rival]);
        if (seat.player == address(0)) return 3;
        if (seat.rival == 0) return 4;
        if (rival.reveals == 0) return 5;
        return seat.reveals == 0 ? 6 : (4 + seat.move - rival.move) % 3;
    }

    function makeMoveHash(string calldata nonce, uint8 move) public pure returns (bytes32) {
        return sha256(abi.encode(nonce, move));
    }

    function _own(uint256 index) private view returns (Seat storage seat, Seat storage rival) {
        seat = _seats[index];
        require(seat.player == msg.sender && !seat.isOver, Refused("not your live seat"));
        rival = _seats[seat.rival];
    }

    function _end(Seat storage seat, uint256 payout) private {
        seat.isOver = true;
        if (_has("refused-payment")) _send(seat.player, payout);
        else _owed[seat.player] += payout;
    }

    function _send(address to, uint256 amount) private {
        (bool isPaid,) = to.call{value: amount}("");
        require(isPaid, Refused("payment failed"));
    }

    function _has(string memory fault) private view returns (bool) {
        return keccak256(bytes(fault)) == FAULT;
    }
}
