from dataclasses import replace

import pytest

from hmas.engines.hermes.approval import decision_on, withdraw
from hmas.engines.hermes.proposals import file_proposal
from hmas.engines.hermes.workplace import Refused
from hmas.harness.errors import InputError

from support.hermes import Floor


@pytest.fixture
def floor(tmp_path):
    (floor := Floor(tmp_path)).run()
    return floor


def status(floor, id=1):
    return floor.do(decision_on, floor.filed(id)).status


def test_an_approval_needs_a_signature_and_ends_on_the_dot(floor):
    floor.append("proposal_decisions", {"proposal": 1, "decision": "approve", "summary": "", "signer": "ann"})
    assert status(floor) == "waiting"
    floor.approve()
    assert status(floor) == "approved"
    with pytest.raises(Refused, match="cannot be approved"):
        floor.approve()
    floor.now = floor.filed().proposal.expires
    floor.do(withdraw, floor.filed())
    assert status(floor) == "expired"


def test_a_rejection_or_a_withdrawal_outranks_an_approval(floor):
    twin = floor.do(file_proposal, replace(floor.filed().proposal, nonce="another")).id
    floor.approve(), floor.approve(twin)
    with pytest.raises(InputError, match="--reason"):
        floor.reject(reason=" ")
    floor.reject(), floor.do(withdraw, floor.filed(twin))
    assert (status(floor), status(floor, twin)) == ("rejected", "withdrawn")
    with pytest.raises(Refused, match="is closed"):
        floor.reject()


def test_what_a_gate_refuses_cannot_be_approved_nor_an_order_taken_back(floor):
    floor.rules["hermes"]["calm"] = {"size": 0.001}
    with pytest.raises(Refused, match="it can lose"):
        floor.approve()
    del floor.rules["hermes"]["calm"]
    floor.approve(), floor.execute(), floor.do(withdraw, floor.filed())
    assert status(floor) == "approved"
    for deed in (floor.approve, floor.reject):
        with pytest.raises(Refused, match="has become an order"):
            deed()
