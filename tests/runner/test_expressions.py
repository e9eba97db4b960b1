"""The words that the survey finds in Jinja."""

import pytest
from clushible_runner.survey.expressions import words_of
from clushible_runner.survey.reach import Reach

EXPRESSIONS = [
    ("a.hostvars | default('vars/hostvars.yml')", "a default"),
    ("hostvars[groups.db[0]].ip", "groups hostvars.ip"),
    ("hostvars[h].get('ip', 1)", "h hostvars.ip call:get"),
    ("'ip' in hostvars[h]", "h hostvars.ip compares:"),
    ("h in hostvars", "h compares:"),
    ("hostvars[h]['ansible_' ~ nic]", "h nic hostvars ansible_facts"),
    ("hostvars[h].ansible_facts['eth0'].ipv4", "h hostvars.ansible_facts ansible_facts.eth0"),
    ("hostvars[inventory_hostname].ip", "inventory_hostname ip"),
    ("all | map('extract', hostvars, ['net', 'ip'])", "all map extract hostvars.net"),
    ("all | map('extract', hostvars) | map(attribute='net.ip')", "all map extract hostvars.net"),
    ("hostvars | dict2items", "dict2items hostvars ansible_facts"),
    ("lookup('vars', 'port_' ~ name)", "lookup name vars named:port_*"),
    ("lookup('vars', 'host' ~ 'vars')", "lookup vars hostvars ansible_facts"),
    ("lookup('ansible.builtin.template', os + '.j2')", "lookup template os file:*.j2"),
    ("q('password', playbook_dir ~ '/db')", "q password playbook_dir password:<playbook_dir>/db"),
    ("names.append(all | map('random'))", "names call:append all map random"),
    ("not ) jinja hostvars", "not jinja hostvars ansible_facts"),
]


@pytest.mark.parametrize("expression, words", EXPRESSIONS)
def test_words(expression, words):
    assert words_of(expression, bare=True) == set(words.split())


def test_a_named_host_is_observed_only_if_it_is_a_target():
    words = words_of("{{ hostvars['gate'].address }}")
    assert Reach(["gate"]).shared_read(Reach(["gate"]).trace(words)) == "hostvars.address"
    assert Reach(["n1"]).shared_read(Reach(["n1"]).trace(words)) == ""


def test_comments_and_raw_text_have_no_words():
    assert words_of("{# hostvars #}{% raw %}{{ play_hosts }}{% endraw %}{{ a }}") == {"a"}


def test_only_variables_that_can_be_reached_are_followed():
    reach = Reach()
    reach.define({"port_a": "{{ peers }}", "peers": "{{ play_hosts }}", "unused": "{{ hostvars }}"})
    trace = reach.trace(words_of("{{ vars['port_' ~ name] }}"))
    assert reach.shared_read(trace) == "play_hosts"
    assert trace["play_hosts"] == "peers"
    assert "hostvars" not in trace
