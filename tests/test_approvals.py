"""Signatures, signers and the trusted base, with real keys and repositories."""

import base64
from dataclasses import replace

import pytest

from hmas.harness.approval import keys
from hmas.harness.approval.approvals import FOLDER, Approval, Request, approvals_in
from hmas.harness.approval.signers import Signer, find_signer, trusted_signers
from hmas.harness.errors import HmasError
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import committed_tree
from hmas.harness.trust import TOOL_CALL, trusted_commit, trusted_in_session

from support.rules import new_key

REQUEST = Request("loosening", "no-eval", "it is retired", "digest")


@pytest.fixture
def ann(tmp_path):
    return Signer("ann", tmp_path / "ann")


@pytest.fixture
def signers(ann, tmp_path):
    return {name: (keys.throwaway_key(tmp_path / name),) for name in ("ann", "bob")}


def test_an_approval_grants_what_was_signed_and_nothing_else(ann, signers):
    approval = Approval.of(REQUEST, ann)
    assert approval.grants(REQUEST, signers)
    assert not approval.grants(REQUEST, {"ann": signers["bob"]})
    for field in ("purpose", "subject", "digest"):
        other = replace(REQUEST, **{field: "other"})
        assert not approval.grants(other, signers)
        assert not replace(approval, **{field: "other"}).grants(other, signers)
    for field in ("summary", "signer", "at", "signature"):
        assert not replace(approval, **{field: "bob"}).grants(REQUEST, signers)


def test_what_is_signed_never_changes():
    signed = '{"at": "f", "digest": "d", "purpose": "a", "signer": "e", "subject": "b", "summary": "c"}'
    assert Approval(*"abcdefg").statement == signed.encode()


def test_nothing_is_signed_by_a_tool_by_a_public_key_or_without_ssh_keygen(ann, signers, monkeypatch, tmp_path):
    (tmp_path / "alone").write_text(signers["ann"][0])
    with pytest.raises(HmasError, match="did not sign"):
        keys.sign(b"", tmp_path / "alone")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(keys.NoSshKeygen):
        keys.verifies(b"", "", ())
    monkeypatch.setenv(TOOL_CALL, "")
    with pytest.raises(HmasError, match="a person's decision"):
        Approval.of(REQUEST, ann)


@pytest.mark.parametrize(
    ("kind", "flags", "expected"), [("sk-ssh", 1, True), ("sk-ssh", 4, True), ("sk-ssh", 2, False), ("ssh", 5, False)]
)
def test_a_security_key_needs_a_person_only_if_it_was_touched(tmp_path, monkeypatch, kind, flags, expected):
    # No security key is plugged in here.
    (stand_in := tmp_path / "ssh-keygen").write_text(f"#!/bin/sh\necho {kind}-ed25519\n")
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    signature = f"-----BEGIN-----\n{base64.b64encode(bytes([flags, 0, 0, 0, 9])).decode()}\n-----END-----"
    assert keys.needs_a_person(tmp_path / "key", signature) is expected


def test_a_signer_is_found_by_a_listed_private_key(ann, signers, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".ssh").mkdir()
    new_key(tmp_path / ".ssh/a-stranger")
    (tmp_path / ".ssh/b-public-only.pub").write_text(signers["ann"][0])
    for key, listed, cause in (
        (None, signers, "No key in ~/.ssh"),
        (ann.key, {"bob": signers["bob"]}, "is not the private key"),
        (tmp_path / "none", signers, "no such key"),
        (ann.key, {}, "No signers"),
    ):
        with pytest.raises(HmasError, match=cause):
            find_signer(listed, key)
    mine = {"me": (keys.throwaway_key(tmp_path / ".ssh/mine"),)}
    assert (find_signer(mine, None), find_signer(signers, ann.key)) == (Signer("me", tmp_path / ".ssh/mine"), ann)


def test_only_the_trunks_well_formed_signers_are_trusted(project, signers):
    repository, line = Repository.require(project.root), f'[signers]\nnobody = []\nann = "{signers["ann"][0]} me"\n'
    assert (trusted_signers(None), trusted_signers(repository)) == ({}, {})
    for text, expected in (("", {}), (line + 'bob = "no key"', {}), (line, {"ann": signers["ann"]})):
        project.write({"hmas.toml": text}).commit()
        assert trusted_signers(repository) == expected
    project.git("checkout", "-q", "-b", "work")
    project.write({"hmas.toml": f'{line}bob = "{signers["bob"][0]}"'}).commit()
    assert list(trusted_signers(repository)) == ["ann"]


def test_a_malformed_approval_is_an_error_unless_it_is_to_be_skipped(project):
    text = Approval(*"abcdefg").text
    files = {f"{FOLDER}/a.toml": text, f"{FOLDER}/b.toml": "?", f"{FOLDER}/c.txt": text, "d.toml": text}
    tree = committed_tree(Repository.require(project.root), project.write(files).commit())
    assert list(approvals_in(tree, skipping_malformed=True)) == [f"{FOLDER}/a.toml"]
    with pytest.raises(HmasError, match=r"b\.toml"):
        approvals_in(tree)


def test_the_trusted_commit_is_the_last_that_people_have_accepted(project, monkeypatch):
    repository = Repository.require(project.root)
    assert (trusted_commit(repository), trusted_in_session(repository, None)) == (None, None)
    first, second, third = (project.commit(name) for name in "123")
    assert (trusted_commit(repository), trusted_in_session(repository, second)) == (third, second)
    assert trusted_in_session(repository, None) is None
    for branch, commit in (("fork/other", first), ("origin/main", second)):
        project.git("update-ref", f"refs/remotes/{branch}", commit)
        assert (trusted_commit(repository), trusted_in_session(repository, third)) == (commit, commit)
    project.git("checkout", "-q", first)
    assert trusted_commit(repository) == first
    project.git("checkout", "-q", "--orphan", "shallow")
    project.commit()
    assert trusted_commit(repository) == second
    for given, expected in ((third, third), ("", None)):
        monkeypatch.setenv(TOOL_CALL, given)
        assert trusted_commit(repository) == expected
