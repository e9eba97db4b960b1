"""An Ansible whose code we have not seen gets the mode that its self-test allows."""

import pytest
from harness.altered import altered_ansible, verdict
from harness.scripted import Step, play, script

LINEAR = "plugins/strategy/linear.py"
HARMLESS = (LINEAR, "skip_rest = False", "skip_rest = bool(0)")
# Each keeps all signatures. The mode that it must get, and words of the reason.
HARMFUL = {
    "run_once runs everywhere": (
        (LINEAR, "    if run_once:\n", "    if not host:\n"),
        "basic",
        "the self-test fails",
    ),
    "the wrapper does more on the node": (
        (
            "executor/module_common.py",
            "    import os.path\n",
            "    import os.path; os.umask(0o67)\n",
        ),
        "unaccelerated",
        "'run_once' gives another result",
    ),
}
SILENT_VAULT = (
    "parsing/vault/__init__.py",
    "    def decrypt_and_get_vault_id(self, ",
    "    def decrypt_and_get_vault_id(self, *args, **kwargs):\n"
    "        return self.open(*args, **kwargs)\n\n"
    "    def open(self, ",
)


def test_a_harmless_change_keeps_the_full_mode_and_is_tried_once(project, ansible, tmp_path):
    script(project, 2, play(Step(project, "work", run_once=True)))
    project.ansible = altered_ansible(tmp_path / "copy", edits=[HARMLESS], original=ansible)
    assert "in the full mode, since it has passed the self-test" in verdict(project)
    kept = {path: path.stat().st_mtime_ns for path in (project.logs / "self-test").glob("[!l]*")}
    assert project.run("-w", "node[1-2]").report["split"] == "coordinated"
    assert kept and all(path.stat().st_mtime_ns == time for path, time in kept.items())
    assert not list(project.tmp.iterdir())


@pytest.mark.parametrize("change", HARMFUL)
def test_a_harmful_change_gives_a_safe_mode(project, tmp_path, change):
    edit, mode, reason = HARMFUL[change]
    script(project, 2, play({"debug": None}))
    project.ansible = altered_ansible(tmp_path / "copy", "2.14.99", edits=[edit])
    said = verdict(project)
    assert f"ansible-core 2.14.99 in the {mode} mode" in said and reason in said


def test_all_text_is_hidden_if_the_vault_is_opened_behind_our_back(project, tmp_path):
    script(project, 1, play({"fail": {"msg": "it is {{ answer }}"}}))
    bypass = (SILENT_VAULT[0], "= self.decrypt_and_get_vault_id(", "= self.open(")
    project.ansible = altered_ansible(tmp_path / "copy", edits=[SILENT_VAULT, bypass])
    assert "basic mode, since the self-test has shown a secret" in verdict(project)
    result = project.run("-w", "node1", "--vault-password-file", project.vault("sesame"))
    assert result.states == {"failed": "node1"} and "it is" not in result.stdout
